package io.olc.app.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A request whose head has reached a {@link ScriptedBackend}, and the means to answer it. */
public final class BackendCall {
    public static final String DONE = "data: [DONE]\n\n";

    private final HttpRequest head;
    private final HttpSocket socket;
    private final BooleanSupplier closed;
    final CompletableFuture<String> body = new CompletableFuture<>();

    BackendCall(HttpRequest head, HttpSocket socket, BooleanSupplier closed) {
        this.head = head;
        this.socket = socket;
        this.closed = closed;
    }

    /** A chat stream's event with one token. */
    public static String token(String text) {
        return "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"" + text + "\"}}]}\n\n";
    }

    public static String usageEvent(int input, int output) {
        return "data: {\"choices\":[]," + usage(input, output) + "}\n\n";
    }

    /** An unstreamed chat answer. */
    public static String completion(String text, int input, int output) {
        return "{\"choices\":[{\"index\":0,\"message\":{\"content\":\"" + text + "\"}}]," + usage(input, output) + "}";
    }

    private static String usage(int input, int output) {
        return "\"usage\":{\"prompt_tokens\":" + input + ",\"completion_tokens\":" + output + "}";
    }

    public String target() {
        return head.uri();
    }

    public HttpHeaders headers() {
        return head.headers();
    }

    /** Waits for all of it. */
    public String body() {
        return body.orTimeout(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }

    public String bodySoFar() {
        return socket.body();
    }

    public BackendCall write(String bytes) {
        socket.write(bytes);
        return this;
    }

    /** A whole JSON response, with any more header lines. */
    public void answer(int status, String json, String... headers) {
        body();
        String more = headers.length == 0 ? "" : String.join("\r\n", headers) + "\r\n";
        write("HTTP/1.1 " + status + " X\r\nContent-Type: application/json\r\n" + more + "Content-Length: "
                + json.getBytes(UTF_8).length + "\r\n\r\n" + json);
    }

    public void complete(int input, int output) {
        answer(200, completion("Hello", input, output));
    }

    /** The head of a chunked response. */
    public BackendCall begin(String contentType) {
        body();
        return write("HTTP/1.1 200 OK\r\nContent-Type: " + contentType + "\r\nTransfer-Encoding: chunked\r\n\r\n");
    }

    public BackendCall beginStream() {
        return begin("text/event-stream; charset=utf-8");
    }

    public BackendCall chunk(String text) {
        return write(HttpSocket.chunk(text));
    }

    public void end() {
        chunk("");
    }

    public void endStream(int input, int output) {
        write(HttpSocket.chunk(usageEvent(input, output) + DONE) + HttpSocket.chunk(""));
    }

    public void drop() {
        body();
        socket.close();
    }

    /** Waits for the gateway to close the connection. */
    public void awaitClose() {
        Rig.eventually(() -> assertThat(closed.getAsBoolean()).as("closed").isTrue());
    }
}
