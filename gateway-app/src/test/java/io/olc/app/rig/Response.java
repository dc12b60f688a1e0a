package io.olc.app.rig;

import io.netty.handler.codec.http.HttpHeaders;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** @param whole false if the connection closed before the body's end */
public record Response(int status, HttpHeaders headers, String body, boolean whole) {
    public @Nullable String header(String name) {
        return headers.get(name);
    }

    public JsonNode json() {
        return JsonMapper.shared().readTree(body);
    }

    /** The status, and a refusal's code after it: {@code 200}, or {@code 429 insufficient_quota}. */
    public String verdict() {
        boolean refusal = status >= 400 && body.startsWith("{");
        return refusal ? (status + " " + json().at("/error/code").asString("")).strip() : String.valueOf(status);
    }
}
