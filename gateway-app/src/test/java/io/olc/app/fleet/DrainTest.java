package io.olc.app.fleet;

import static io.olc.app.rig.BackendCall.DONE;
import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.SseException;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DrainTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final int STREAMS = 500;
    private static final int QUEUED = 20;

    @Test
    void sigtermWithFiveHundredOpenStreamsLosesNoStreamAndNoRecord() {
        ScriptedBackend backend = rig.backend();
        GatewayProcess gateway = rig.closing(GatewayProcess.start("""
                pools: {main: {endpoints: ["%s"], models: [m], concurrency: %d, max-wait: {standard: 10m}}}
                """.formatted(backend.url(), STREAMS)));
        backend.always(call -> call.beginStream().chunk(token("first")));
        List<RawClient> clients = new ArrayList<>();
        for (int i = 0; i < STREAMS; i++) {
            clients.add(rig.closing(gateway.open(stream())).readUntil("first"));
        }
        List<BackendCall> running = backend.calls();
        backend.always(
                call -> call.beginStream().chunk(token("first") + token("last")).endStream(7, 2));
        for (int i = 0; i < QUEUED; i++) {
            clients.add(rig.closing(gateway.open(stream())));
        }
        gateway.awaitMetric("olc_open_calls", STREAMS + QUEUED);
        RawClient idle = rig.closing(gateway.open(Request.get("/v1/models")));
        idle.response();

        gateway.terminate();

        Rig.eventually(
                () -> assertThat(gateway.admin("/health/readiness").status()).isEqualTo(503));
        idle.awaitClose();
        Rig.eventually(
                () -> assertThatThrownBy(() -> gateway.connect().close()).hasCauseInstanceOf(ConnectException.class));
        assertThat(gateway.admin("/health/liveness").status()).isEqualTo(200);

        // This stream's head promised to keep the connection, so its client may well send another call.
        running.get(0).chunk(token("last")).endStream(7, 2);
        RawClient busy = clients.remove(0);
        List<Response> answers = new ArrayList<>(List.of(busy.response()));
        answers.add(busy.write(stream()).response());
        assertThat(answers.get(1).header("connection")).isEqualTo("close");
        busy.awaitClose();

        running.stream().skip(1).forEach(call -> call.chunk(token("last")).endStream(7, 2));
        for (RawClient client : clients) {
            answers.add(client.response());
            client.close();
        }
        assertThat(answers).allSatisfy(answer -> {
            assertThat(answer.whole()).isTrue();
            assertThat(answer.body()).isEqualTo(token("first") + token("last") + DONE);
        });
        assertThat(gateway.awaitExit()).isZero();
        assertThat(gateway.records().stream()
                        .filter(record -> record.get("outcome").asString().equals("completed"))
                        .filter(record -> record.get("output_tokens").asInt() == 2)
                        .map(record -> record.get("request_id").asString()))
                .hasSize(STREAMS + QUEUED + 1)
                .containsExactlyInAnyOrderElementsOf(answers.stream()
                        .map(answer -> answer.header("x-request-id"))
                        .toList());
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // The rig closes the stream.
    void callsThatOutlastTheDrainAreToldAndRecordedAsFailed() {
        ScriptedBackend backend = rig.backend();
        TestGateway gateway = rig.ownGateway("""
                pools: {main: {endpoints: ["%s"], models: [m], concurrency: 2}}
                routes: [{id: x, uri: "%<s", predicates: [Path=/x]}]
                """.formatted(backend.url()), beans -> {});
        RawClient unanswered = gateway.open(chat());
        backend.next();
        RawClient download = gateway.open(Request.get("/x"));
        backend.next().begin("text/plain").chunk("part");
        download.readUntil("part");
        backend.always(call -> call.beginStream().chunk(token("first")));
        OpenAIClient openAi = OpenAIOkHttpClient.builder()
                .baseUrl(gateway.url() + "/v1")
                .apiKey("any")
                .build();
        rig.closing(openAi::close);
        var events = rig.closing(openAi.chat()
                .completions()
                .createStreaming(ChatCompletionCreateParams.builder()
                        .model("m")
                        .addUserMessage("Hi there")
                        .build()));
        backend.always(call -> {});
        RawClient queued = gateway.open(chat());
        gateway.awaitMetric("olc_open_calls", 4);

        gateway.restart();

        assertThatThrownBy(() -> events.stream().toList())
                .isInstanceOf(SseException.class)
                .hasMessageContaining("The gateway is stopping");
        assertThat(unanswered.response().verdict()).isEqualTo("503 unavailable");
        assertThat(queued.response().verdict()).isEqualTo("503 unavailable");
        assertThat(download.response().whole()).isFalse();
        assertThat(gateway.charges())
                .containsExactlyInAnyOrder("200 failed ~10+1", "200 failed 0+0", "503 failed 0+0", "503 failed 0+0");
        assertThat(gateway.records())
                .allSatisfy(record -> assertThat(record.get("code").asString()).isEqualTo("unavailable"));
    }
}
