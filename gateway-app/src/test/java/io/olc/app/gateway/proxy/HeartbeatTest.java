package io.olc.app.gateway.proxy;

import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.models.messages.MessageCreateParams;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.SseException;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.responses.ResponseCreateParams;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import io.olc.proxy.DefaultHeartbeat;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HeartbeatTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String BEAT = ": keep-alive\n\n";

    private final ScriptedBackend backend = rig.backend();
    private TestGateway gateway;

    private void start(String settings) {
        gateway = rig.gateway(Spending.file(backend.url())
                .replace("models: [m]", "models: [m], heartbeat: 20ms, " + settings)
                .replace("routes:", """
                        routes:
                          - {id: sized, uri: "olc://main", predicates: [Path=/filtered/**], filters: [StripPrefix=1]}"""));
    }

    /** Returns once a stream that began just now has had three comments. */
    private void letBeatsPass() {
        try (RawClient witness = gateway.open(stream())) {
            witness.readUntil(BEAT.repeat(3));
        }
    }

    @Test
    void aStreamGetsCommentsWhileQueuedAndWhileSilent() {
        start("concurrency: 1");
        gateway.open(chat());
        BackendCall running = backend.next();
        RawClient client = gateway.open(stream()).readUntil(BEAT + BEAT);

        running.complete(1, 1);
        BackendCall call = backend.next().beginStream().chunk(token("a"));
        client.readUntil(token("a") + BEAT);
        call.endStream(3, 4);

        Response response = client.response();
        assertThat(response.header("Content-Type")).startsWith("text/event-stream");
        assertThat(response.body().replace(BEAT, "")).isEqualTo(token("a") + BackendCall.DONE);
        assertThat(gateway.charges()).endsWith("200 completed 3+4");
    }

    @ParameterizedTest
    @CsvSource({"true, 10", "false, 10", "true, 1", "false, 1"})
    void aCommentNeverSplitsAnEvent(boolean gatewayAsksForUsage, int bytesHeldBack) {
        start("concurrency: 1, stream-usage: " + gatewayAsksForUsage);
        String event = token("b");
        int cut = event.length() - bytesHeldBack;
        RawClient client = gateway.open(stream());
        BackendCall call = backend.next().beginStream().chunk(token("a") + event.substring(0, cut));

        letBeatsPass();
        call.chunk(event.substring(cut)).endStream(3, 4);

        assertThat(client.response().body()).contains(event).endsWith(BackendCall.DONE);
    }

    @Test
    void anUnstreamedCallAndNdjsonGetNone() {
        start("concurrency: 2");
        RawClient whole = gateway.open(chat());
        BackendCall unstreamed = backend.next();
        RawClient lines = gateway.open(stream().to("/api/chat"));
        BackendCall ollama = backend.next();
        String first = "{\"message\":{\"content\":\"a\"},\"done\":false}\n";
        String last = "{\"done\":true,\"prompt_eval_count\":3,\"eval_count\":1}\n";

        letBeatsPass();
        ollama.begin("application/x-ndjson").chunk(first);
        letBeatsPass();
        ollama.chunk(last).end();
        unstreamed.complete(1, 1);

        assertThat(lines.response().body()).isEqualTo(first + last);
        assertThat(whole.response().body()).isEqualTo(BackendCall.completion("Hello", 1, 1));
    }

    @ParameterizedTest
    @CsvSource({"'', false", "'', true", "/filtered, false", "/filtered, true"})
    void commentsPutNoTimeoutOff(String prefix, boolean begun) {
        start(begun ? "timeouts: {idle: 150ms}" : "timeouts: {first-token: 150ms}");
        if (begun) {
            backend.always(call -> call.beginStream().chunk(token("a")));
        }

        Response response = gateway.send(stream().to(prefix + "/v1/chat/completions"));

        assertThat(response.body()).contains(BEAT, "upstream_timeout");
        backend.next().awaitClose();
        assertThat(gateway.charges()).containsExactly(begun ? "200 failed ~10+1" : "200 failed 0+0");
    }

    @Test
    void aPoolThatDiesUnderAQueuedStreamHasFailedIt() throws Exception {
        start("concurrency: 1");
        gateway.open(chat());
        backend.next();
        RawClient client = gateway.open(stream()).readUntil(BEAT);

        backend.close();
        Rig.eventually(() -> assertThat(gateway.metrics().sum("olc_waits_total", "reason=endpoint"))
                .isOne());
        gateway.clock().advance(Duration.ofSeconds(10));

        assertThat(client.response().body()).contains("unavailable");
        assertThat(gateway.charges()).containsExactlyInAnyOrder("502 failed 0+0", "200 failed 0+0");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(2, 0));
    }

    @Test
    void aRefusalAfterACommentMakesTheSdksRaise() {
        start("concurrency: 1");
        RawClient occupant = gateway.open(chat());
        BackendCall running = backend.next();

        assertSdksRaise("overloaded", () -> gateway.clock().advance(Duration.ofSeconds(11)));

        running.complete(3, 4);
        occupant.response();
        assertThat(gateway.charges()).hasSize(4).containsOnly("200 refused 0+0", "200 completed 3+4");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 7));
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 500})
    void aBackendsErrorAfterACommentMakesTheSdksRaise(int status) {
        start("concurrency: 1");

        assertSdksRaise("too long", () -> backend.next().answer(status, "{\n\n\"message\":\"too long\"}"));

        assertThat(gateway.charges()).hasSize(3).containsOnly("200 failed 0+0");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(3, 0));
    }

    @Test
    void anUnstreamedSuccessAfterACommentIsAFailure() {
        start("concurrency: 1");

        assertSdksRaise("did not stream", () -> backend.next().complete(5, 7));

        assertThat(gateway.charges()).hasSize(3).containsOnly("200 failed 0+0");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(3, 0));
    }

    /** Each SDK returns its stream when the first comment brings the head. */
    private void assertSdksRaise(String message, Runnable afterHead) {
        var openAi = OpenAIOkHttpClient.builder()
                .baseUrl(gateway.url() + "/v1")
                .apiKey("any")
                .build();
        var anthropic = AnthropicOkHttpClient.builder()
                .baseUrl(gateway.url().toString())
                .apiKey("any")
                .build();
        rig.closing(openAi::close);
        rig.closing(anthropic::close);
        var chat = ChatCompletionCreateParams.builder()
                .model("m")
                .addUserMessage("Hi")
                .build();
        var response = ResponseCreateParams.builder().model("m").input("Hi").build();
        var claude = MessageCreateParams.builder()
                .model("m")
                .addUserMessage("Hi")
                .maxTokens(5)
                .build();

        try (var answer = openAi.chat().completions().createStreaming(chat)) {
            assertRaises(answer.stream(), afterHead, SseException.class, message);
        }
        try (var answer = openAi.responses().createStreaming(response)) {
            assertRaises(answer.stream(), afterHead, SseException.class, message);
        }
        try (var answer = anthropic.messages().createStreaming(claude)) {
            assertRaises(answer.stream(), afterHead, com.anthropic.errors.SseException.class, message);
        }
    }

    private static void assertRaises(Stream<?> events, Runnable cause, Class<?> error, String message) {
        cause.run();
        assertThatThrownBy(events::toList).isInstanceOf(error).hasMessageContaining(message);
    }

    private void startWithAQuickDefault(String settings) {
        gateway = rig.ownGateway(
                "pools: {main: {endpoints: '%s', models: m, %s}}\n".formatted(backend.url(), settings),
                beans -> beans.registerBean(DefaultHeartbeat.class, () -> new DefaultHeartbeat(Duration.ofMillis(20))));
    }

    @Test
    void byDefaultAStreamGetsCommentsOnlyUntilItsFirstOutput() {
        startWithAQuickDefault("concurrency: 1");
        gateway.open(chat());
        BackendCall running = backend.next();
        RawClient client = gateway.open(stream()).readUntil(BEAT + BEAT);
        running.complete(1, 1);
        BackendCall call = backend.next().beginStream().chunk(": greeting\n\n");
        client.readUntil(": greeting\n\n" + BEAT);
        call.chunk(token("a"));
        client.readUntil(token("a"));

        letBeatsPass();
        call.endStream(3, 4);

        assertThat(client.response().body()).endsWith(token("a") + BackendCall.DONE);
    }

    @Test
    void offLeavesAWaitingStreamItsStatus() {
        startWithAQuickDefault("heartbeat: off, timeouts: {first-token: 200ms}");

        assertThat(gateway.send(stream()).verdict()).isEqualTo("504 upstream_timeout");
    }
}
