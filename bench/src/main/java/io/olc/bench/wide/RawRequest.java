package io.olc.bench.wide;

import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/**
 * One request. Without a body it is a GET.
 *
 * @param proof what the end of a whole, successful answer contains
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RawRequest(URI url, Map<String, String> headers, byte[] body, String proof) {
    static RawRequest get(URI url, String proof) {
        return new RawRequest(url, Map.of(), new byte[0], proof);
    }

    static RawRequest post(URI url, Object json, String proof) {
        return new RawRequest(
                url,
                Map.of("Content-Type", "application/json"),
                JsonMapper.shared().writeValueAsBytes(json),
                proof);
    }

    RawRequest with(String header, String value) {
        var more = new HashMap<>(headers);
        more.put(header, value);
        return new RawRequest(url, more, body, proof);
    }

    RawRequest by(String authorization) {
        return with("Authorization", authorization);
    }
}
