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
record Ask(URI url, Map<String, String> headers, byte[] body, String proof) {
    static Ask get(URI url, String proof) {
        return new Ask(url, Map.of(), new byte[0], proof);
    }

    static Ask post(URI url, Object json, String proof) {
        return new Ask(
                url,
                Map.of("Content-Type", "application/json"),
                JsonMapper.shared().writeValueAsBytes(json),
                proof);
    }

    Ask with(String header, String value) {
        var more = new HashMap<>(headers);
        more.put(header, value);
        return new Ask(url, more, body, proof);
    }

    Ask by(String authorization) {
        return with("Authorization", authorization);
    }
}
