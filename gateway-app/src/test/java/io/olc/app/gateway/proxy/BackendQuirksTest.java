package io.olc.app.gateway.proxy;

import static io.olc.app.rig.Request.chat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Answers that real servers give, and that are easy to count or judge wrongly. */
class BackendQuirksTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend();

    private TestGateway start(ScriptedBackend... others) {
        String more = Stream.of(others).map(other -> ", '" + other.url() + "'").collect(Collectors.joining());
        return rig.gateway("pools: {main: {endpoints: ['%s'%s], models: [m]}}\n".formatted(backend.url(), more));
    }

    private static Request embed(String format) {
        return Request.post("/v1/embeddings", "{'model':'m','input':'x','encoding_format':'" + format + "'}");
    }

    private void answerBinary(int metadataBytes) {
        String metadata = "{\"data\":\"" + "x".repeat(metadataBytes) + "\",\"usage\":{\"prompt_tokens\":4321}}";
        backend.always(call -> call.write("HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nmetadata: "
                + metadata + "\r\nContent-Length: 4\r\n\r\n{}ab"));
    }

    @Test
    void binaryEmbeddingsAreChargedFromTheirHeader() {
        answerBinary(10);
        TestGateway gateway = start();

        assertThat(gateway.send(embed("bytes")).header("metadata")).contains("4321");
        assertThat(gateway.charges()).containsExactly("200 completed 4321+0");
    }

    @Test
    void aCallerCannotTurnThatHeaderOff() {
        answerBinary(300_000);
        TestGateway gateway = start();

        Response answer = gateway.send(embed("bytes_only"));

        assertThat(backend.next().body()).isEqualTo(embed("bytes").body());
        assertThat(answer.header("metadata")).isNull();
        assertThat(answer.body()).isEqualTo("{}ab");
        assertThat(gateway.charges()).containsExactly("200 completed 4321+0");
    }

    @Test
    void aCompressedAnswerIsCounted() throws IOException {
        String answer = BackendCall.completion("Hello", 7, 8);
        var zipped = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(zipped)) {
            out.write(answer.getBytes(UTF_8));
        }
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/v1/chat", exchange -> {
            exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders().add("Content-Encoding", "gzip");
            exchange.sendResponseHeaders(200, zipped.size());
            zipped.writeTo(exchange.getResponseBody());
            exchange.close();
        });
        server.start();
        rig.closing(() -> server.stop(0));
        TestGateway gateway = rig.gateway("pools: {main: {endpoints: ['http://127.0.0.1:%d'], models: [m]}}\n"
                .formatted(server.getAddress().getPort()));

        RawClient client = gateway.connect();
        assertThat(client.write(chat()).response().body()).isEqualTo(answer);
        assertThat(client.write(chat()).response().body()).isEqualTo(answer);
        assertThat(gateway.charges()).containsExactly("200 completed 7+8", "200 completed 7+8");
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 500})
    void aConnectionIsNotUsedAgainAfterAnError(int status) {
        RawClient client = start().open(chat());
        BackendCall call = backend.next();
        call.answer(status, "{}");

        assertThat(client.response().status()).isEqualTo(status);
        call.awaitClose();
    }

    @Test
    void aFiveHundredThatBlamesTheRequestEjectsNoOne() {
        backend.always(call ->
                call.answer(500, "{\"error\":{\"message\":\"This model's maximum context length is 4096 tokens.\"}}"));
        TestGateway gateway = start(rig.backend().always(call -> call.complete(1, 1)));

        Rig.eventually(() -> {
            gateway.send(chat().to("/v1/messages"));
            assertThat(backend.calls()).hasSizeGreaterThan(10);
        });

        assertThat(gateway.metrics().sum("olc_endpoint_up")).isEqualTo(2);
    }

    @Test
    void deferredCallsAreNoQueue() {
        backend.page("/metrics", probe -> probe.answer(200, """
                vllm:num_requests_waiting 42
                vllm:num_requests_waiting_by_reason{reason="capacity"} 2
                vllm:num_requests_waiting_by_reason{reason="deferred"} 40
                """));
        TestGateway gateway = start();

        Rig.eventually(() -> assertThat(gateway.metrics().sum("olc_endpoint_signal", "signal=waiting"))
                .isEqualTo(2));
    }
}
