package io.olc.app.gateway.call;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static io.olc.app.rig.ScriptedVllm.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.ScriptedVllm;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a call costs when it ends before the backend has said so. */
class UnseenWorkTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedVllm vllm = new ScriptedVllm(rig.backend());

    private TestGateway start(String more) {
        return vllm.readBy(
                rig.gateway("pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(vllm.backend.url()) + more));
    }

    @Test
    void aCancelledStreamCostsWhatItLastReportedAndShowsNoUsage() {
        TestGateway gateway = start("");
        RawClient client = gateway.open(stream("'stream_interval':1000000"));
        BackendCall call = vllm.backend.next();
        assertThat(call.body()).contains("\"continuous_usage_stats\":true").doesNotContain("stream_interval");

        call.beginStream().chunk(event("a", 20_000, 3)).chunk(event("b", 20_000, 6));
        client.readUntil(BackendCall.token("a") + BackendCall.token("b")).close();

        assertThat(gateway.charges()).containsExactly("200 cancelled 20000+6");
    }

    @Test
    void aStreamCancelledBeforeItsFirstTokenCostsNothing() {
        TestGateway gateway = start("");
        RawClient client = gateway.open(stream());
        vllm.backend.next().beginStream();
        vllm.second(gateway, 8, 0, 3, 50);
        client.close();

        assertThat(gateway.charges()).singleElement().asString().endsWith("cancelled 0+0");
    }

    @Test
    void hiddenReasoningCostsItsShareOfWhatTheEndpointMade() {
        TestGateway gateway = start("");
        RawClient client = gateway.open(stream("'include_reasoning':false"));
        vllm.backend.next().beginStream().chunk(event("a", 50, 1));
        client.readUntil("a");
        vllm.second(gateway, 4, 0, 4, 100);
        vllm.second(gateway, 4, 0, 0, 60);
        client.close();

        assertThat(gateway.charges()).containsExactly("200 cancelled ~50+161");
    }

    @Test
    void aStreamThatHidesNothingPaysNothingForAPause() {
        TestGateway gateway = start("");
        RawClient client = gateway.open(stream());
        vllm.backend.next().beginStream().chunk(event("a", 50, 5));
        client.readUntil("a");
        vllm.second(gateway, 4, 1, 4, 100);
        client.close();

        assertThat(gateway.charges()).containsExactly("200 cancelled 50+5");
    }

    @Test
    void aCallIsNotQueuedBehindItsOwnChoices() {
        TestGateway gateway = start("");
        RawClient client = gateway.open(chat("'n':64"));
        vllm.backend.next();
        vllm.second(gateway, 8, 56, 8, 100);
        client.close();

        assertThat(gateway.charges()).containsExactly("499 cancelled ~10+800");
    }

    @Test
    void workIsNotFreeWhileTheMetricsAreAway() {
        TestGateway gateway = start("");
        vllm.backend.page("/metrics", probe -> probe.answer(503, ""));
        RawClient client = gateway.open(chat());
        vllm.backend.next();
        gateway.clock().advance(Duration.ofMillis(11_500));
        client.close();

        assertThat(gateway.charges()).singleElement().asString().matches("499 cancelled ~10\\+[1-9]\\d{2,}");
    }

    @Test
    void completionsWithoutACapAreBoundedByVllmsOwn() {
        TestGateway gateway = start("rules: [{name: quota, limits: {tokens: 2000, reset: day}}]");
        vllm.backend.always(call -> call.complete(3, 48));
        String prompts = "{'model':'m','prompt':['a','b','c']%s}";

        assertThat(gateway.send(Request.post("/v1/completions", prompts.formatted("")))
                        .status())
                .isEqualTo(200);
        assertThat(gateway.send(Request.post("/v1/completions", prompts.formatted(",'max_tokens':null")))
                        .status())
                .isEqualTo(429);
    }

    @Test
    void aQuotaCutsAStreamThatShowsNothing() {
        TestGateway gateway = start("rules: [{name: quota, limits: {tokens: 2000, reset: day}}]");
        RawClient client = gateway.open(stream("'include_reasoning':false"));
        BackendCall call = vllm.backend.next().beginStream().chunk(event("a", 50, 1));
        client.readUntil("a");
        vllm.second(gateway, 1, 0, 1, 2100);

        assertThat(client.response().body()).contains("insufficient_quota");
        call.awaitClose();
        assertThat(gateway.charges()).containsExactly("200 failed ~50+2101");
    }

    @Test
    void anUnstreamedCallPaysFromWhenItsTurnCame() {
        TestGateway gateway = start("");
        RawClient client = gateway.open(chat());
        vllm.backend.next();
        vllm.second(gateway, 4, 3, 4, 100);
        vllm.second(gateway, 4, 5, 1, 100);
        vllm.second(gateway, 4, 5, 2, 100);
        vllm.second(gateway, 4, 5, 0, 30);
        client.close();

        assertThat(gateway.charges()).containsExactly("499 cancelled ~10+130");
    }

    @ParameterizedTest
    @CsvSource({"4, 3, 4, 100", "1, 0, 0, 0"})
    void anUnstreamedCallThatWaitedOrHungCostsNothing(int running, int waiting, int begun, int tokensEach) {
        TestGateway gateway = start("");
        RawClient client = gateway.open(chat());
        vllm.backend.next();
        vllm.second(gateway, running, waiting, begun, tokensEach);
        vllm.second(gateway, running, waiting, 0, tokensEach);
        client.close();

        assertThat(gateway.charges()).containsExactly("499 cancelled ~0+0");
    }

    @ParameterizedTest
    @CsvSource({"500, 504 failed ~10+500, false, 1", "0, 504 failed 0+0, , 0"})
    void aTimeoutIsPaidForAndEjectsNoOneOnlyIfTheBackendWasWriting(
            int tokensEach, String charge, String shouldRetry, int healthy) {
        // With another endpoint that does well, the pool can spare this one.
        ScriptedBackend other = rig.backend();
        String file =
                "pools: {main: {endpoints: ['%s', '%s'], models: [m], concurrency: 5, timeouts: {first-token: 4s}}}\n";
        TestGateway gateway = vllm.readBy(rig.gateway(file.formatted(vllm.backend.url(), other.url())));
        List<RawClient> clients =
                IntStream.range(0, 10).mapToObj(i -> gateway.open(chat())).toList();
        for (int i = 0; i < 5; i++) {
            vllm.backend.next();
        }
        for (int i = 0; i < 5; i++) {
            other.next().complete(1, 1);
        }
        vllm.second(gateway, 5, 0, tokensEach == 0 ? 0 : 5, tokensEach);

        assertThat(clients.stream().map(RawClient::response).filter(answer -> answer.status() == 504))
                .hasSize(5)
                .allSatisfy(
                        answer -> assertThat(answer.header("x-should-retry")).isEqualTo(shouldRetry));
        assertThat(gateway.charges()).containsOnly(charge, "200 completed 1+1");
        Rig.eventually(
                () -> assertThat(gateway.metrics().sum("olc_endpoint_up")).isEqualTo(1 + healthy));
    }
}
