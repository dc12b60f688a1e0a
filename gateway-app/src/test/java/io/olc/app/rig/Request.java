package io.olc.app.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A request as it goes on the wire. Nothing checks or tidies it. */
public record Request(String method, String target, String headers, String body) {
    /** The gateway's estimate of {@link #chat}'s input. */
    public static final int CHAT_ESTIMATE = 10;

    public static Request get(String target) {
        return new Request("GET", target, "", "");
    }

    /** Single quotes in the body become double ones. */
    public static Request post(String target, String json) {
        return new Request("POST", target, "", json.replace('\'', '"'));
    }

    /** A chat call to the model {@code m}, with any more fields, such as {@code "'max_tokens':5"}. */
    public static Request chat(String... fields) {
        String more = fields.length == 0 ? "" : "," + String.join(",", fields);
        return post(
                "/v1/chat/completions", "{'model':'m','messages':[{'role':'user','content':'Hi there'}]" + more + "}");
    }

    public static Request stream(String... fields) {
        Request chat = chat(fields);
        return chat.withBody("{\"stream\":true," + chat.body.substring(1));
    }

    public Request to(String otherTarget) {
        return new Request(method, otherTarget, headers, body);
    }

    public Request model(String model) {
        return withBody(body.replace("\"model\":\"m\"", "\"model\":\"" + model + '"'));
    }

    public Request withBody(String otherBody) {
        return new Request(method, target, headers, otherBody);
    }

    public Request header(String name, Object value) {
        return new Request(method, target, headers + name + ": " + value + "\r\n", body);
    }

    public Request key(String key) {
        return header("Authorization", "Bearer " + key);
    }

    /** Up to the blank line. It has the body's length, unless a header already frames the body. */
    public String head() {
        boolean framed = headers.contains("Content-Length") || headers.contains("Transfer-Encoding");
        String length = framed || method.equals("GET") ? "" : "Content-Length: " + body.getBytes(UTF_8).length + "\r\n";
        String host = headers.lines().anyMatch(line -> line.startsWith("Host:")) ? "" : "Host: gateway\r\n";
        return method + " " + target + " HTTP/1.1\r\n" + host + headers + length + "\r\n";
    }
}
