package io.olc.app.gateway.call;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.call.Limiter;
import io.olc.limit.Counter;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.ManualClock;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GentleLimitsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String IDLE = "over-limit: batch, ";

    private final ScriptedBackend backend = rig.backend();

    private String file(String rule) {
        return """
                pools: {main: {endpoints: ['%s'], models: [m], concurrency: 4}}
                tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}
                rules: [{name: fair, per: tenant, %s}]
                """.formatted(backend.url(), rule);
    }

    private static Request call(String name) {
        return chat("'user':'" + name + "'", "'max_tokens':5").key("sk-a");
    }

    /** Returns once the call waits, so that the order of arrival is known. */
    private static RawClient waiting(TestGateway gateway, Request request) {
        int before = gateway.bean(Limiter.class).waiting();
        RawClient client = gateway.open(request);
        awaitWaiting(gateway, before + 1);
        return client;
    }

    private static void awaitWaiting(TestGateway gateway, int calls) {
        eventually(() -> assertThat(gateway.bean(Limiter.class).waiting()).isEqualTo(calls));
    }

    private BackendCall next(String name) {
        BackendCall call = backend.next();
        assertThat(call.body()).contains("\"user\":\"" + name + "\"");
        return call;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callsTakeASlotInTheirOrderAndOneThatLeavesGivesUpItsPlace(boolean withRedis) {
        String yaml = file("max-wait: 5m, limits: {concurrency: 1}");
        TestGateway gateway = withRedis
                ? rig.ownGateway(
                        yaml
                                + "redis: {url: '%s'}\n"
                                        .formatted(rig.closing(TestRedis.standalone())
                                                .url()),
                        beans -> {})
                : rig.gateway(yaml);
        gateway.open(call("0"));
        BackendCall running = next("0");
        List<RawClient> line = IntStream.rangeClosed(1, 8)
                .mapToObj(i -> waiting(gateway, call("" + i)))
                .toList();
        gateway.open(chat("'user':'other'").key("sk-b"));
        next("other").complete(1, 1);
        line.get(2).close();
        awaitWaiting(gateway, 7);

        for (String name : List.of("1", "2", "4", "5", "6", "7", "8")) {
            running.complete(1, 1);
            running = next(name);
        }
        running.complete(1, 1);

        assertThat(gateway.charges()).hasSize(10).containsOnlyOnce("499 cancelled 0+0");
        awaitWaiting(gateway, 0);
    }

    @Test
    void aSmallCallDoesNotPassALargeOneThatWaitsForARate() {
        TestGateway gateway = rig.gateway(file("max-wait: 1m, limits: {input-tokens: 1000, every: 1m}"));
        gateway.open(call("first"));
        next("first").complete(900, 1);
        gateway.awaitIdle();
        RawClient large =
                waiting(gateway, chat("'tools':['" + "word ".repeat(400) + "']").key("sk-a"));
        RawClient small = waiting(gateway, call("would fit"));
        backend.always(call -> call.complete(1, 1));

        gateway.clock().advance(Duration.ofSeconds(50));

        assertThat(List.of(large, small))
                .map(client -> client.response().status())
                .containsOnly(200);
    }

    @Test
    void aWaitEndsInTheLimitsOwnRefusalAndOneThatCannotSucceedNeverBegins() {
        TestGateway gateway = rig.gateway(file("max-wait: 30s, limits: [{concurrency: 1}, {requests: 2, every: 1h}]"));
        gateway.open(call("0"));
        BackendCall running = next("0");
        List<RawClient> line = List.of(waiting(gateway, call("1")), waiting(gateway, call("2")));

        gateway.clock().advance(Duration.ofSeconds(31));

        assertThat(line).map(client -> client.response().verdict()).containsOnly("429 concurrency_limit_exceeded");
        running.complete(1, 1);
        gateway.open(call("3"));
        next("3").complete(1, 1);
        assertThat(gateway.send(call("4")).verdict()).isEqualTo("429 rate_limit_exceeded");
    }

    @Test
    void aTeamPastItsRateUsesHalfOfAnIdlePoolAndLeavesTheRestFree() {
        TestGateway gateway = rig.gateway(file(IDLE + "limits: {requests: 1, every: 1h}"));
        gateway.open(call("within"));
        BackendCall within = next("within");
        RawClient borrower = gateway.open(call("past"));
        BackendCall past = next("past");

        Response noRoom = gateway.send(call("more"));

        assertThat(noRoom.verdict()).isEqualTo("429 rate_limit_exceeded");
        assertThat(noRoom.header("retry-after")).isEqualTo("3600");
        gateway.open(chat("'user':'other'").key("sk-b"));
        next("other").complete(1, 1);
        within.complete(1, 1);
        past.complete(7, 3);
        assertThat(borrower.response().status()).isEqualTo(200);
        assertThat(gateway.charges()).contains("200 completed 7+3", "429 refused 0+0");
        assertThat(gateway.send(Request.get("/olc/limits").key("sk-a")).body()).contains("\"used\":1,");
    }

    /** An hour passes with each refusal. */
    private record Refilling(LimitStore store, ManualClock clock) implements LimitStore {
        @Override
        public CompletableFuture<Result> take(List<Counter> counters, Tokens reservation) {
            return store.take(counters, reservation)
                    .whenComplete((result, error) -> clock.advance(Duration.ofHours(result.hold() == null ? 1 : 0)));
        }

        @Override
        public CompletableFuture<List<Reading>> peek(List<Counter> counters, Tokens reservation) {
            return store.peek(counters, reservation);
        }

        @Override
        public CompletableFuture<Reading> grant(Counter counter, long amount) {
            return store.grant(counter, amount);
        }
    }

    @Test
    void aCallThatThePoolSendsBackJustAsItsRateRefillsGivesItsSlotBack() {
        String yaml = file(IDLE + "limits: {requests: 1, every: 1h}").replace("concurrency: 4", "concurrency: 1");
        TestGateway gateway = rig.ownGateway(
                yaml,
                beans -> beans.registerBean(LimitStore.class, () -> {
                    ManualClock clock = beans.getBean(ManualClock.class);
                    return new Refilling(new LocalLimitStore(clock), clock);
                }));
        backend.always(call -> call.complete(1, 1));

        assertThat(Stream.of("within", "refilled"))
                .map(name -> gateway.send(call(name)).status())
                .containsOnly(200);

        assertThat(gateway.metrics().sum("olc_in_flight")).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{requests: 2, reset: day}",
                "{tokens: 2000, reset: day}",
                "{spend: 2, reset: day}",
                "{spend: 2, every: 1d}"
            })
    void itLiftsNoQuotaOrBudget(String limit) {
        TestGateway gateway = rig.gateway(file(IDLE + "limits: [{requests: 1, every: 1h}, " + limit + "]")
                + "prices: {currency: USD, models: {m: {input: 1000, output: 1000}}}\n");
        backend.always(call -> call.complete(995, 5));

        assertThat(Stream.of("1", "2", "3"))
                .map(name -> {
                    gateway.awaitIdle();
                    return gateway.send(call(name)).status();
                })
                .containsExactly(200, 200, 429);
    }

    @Test
    void withBothACallWaitsForItsRateOrForThePoolToFallIdle() {
        TestGateway gateway = rig.gateway(
                file(IDLE + "max-wait: 1m, limits: {requests: 1, every: 1h}") + "sessions: {messages: 3}\n");
        gateway.open(call("within").header("X-Session-Id", "s"));
        BackendCall within = next("within");
        gateway.open(chat("'user':'other'").key("sk-b"));
        BackendCall other = next("other");
        RawClient patient = waiting(gateway, call("past").header("X-Session-Id", "s"));

        other.complete(1, 1);

        next("past").complete(1, 1);
        assertThat(patient.response().header("x-olc-session-remaining-messages"))
                .isEqualTo("1");
        within.complete(1, 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-wait: 5s, limits: {tokens: 5, reset: day}       | no call waits for a quota
            max-wait: 1h, limits: {concurrency: 1}              | at most 10m
            over-limit: batch, limits: {concurrency: 1}         | needs a rate
            """)
    void aSettingThatCouldDoNothingIsAnError(String rule, String words) {
        assertThat(rig.gateway(file("priority: batch")).tryReload(file(rule)))
                .singleElement()
                .asString()
                .contains(words);
    }
}
