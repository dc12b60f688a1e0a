package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Crowd;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A pool with one slot, and the calls that wait for it. */
class QueueTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String TENANTS = """
            tenants:
              urgent: {keys: [urgent], priority: interactive}
              plain: {keys: [plain]}
              heavy: {keys: [heavy], weight: 2}
              bulk: {keys: [bulk], priority: batch}
            """;

    private final ScriptedBackend backend = rig.backend();
    private TestGateway gateway;

    private String pool(Object concurrency) {
        return "pools: {main: {endpoints: ['%s'], models: [m], concurrency: %s}}\n"
                .formatted(backend.url(), concurrency);
    }

    private String ledger() {
        return Spending.file(backend.url()).replace("models: [m]", "models: [m], concurrency: 1");
    }

    /** Starts the gateway, and returns the call that has the slot. */
    private BackendCall fill(String file) {
        gateway = rig.gateway(file);
        gateway.open(chat().key("plain"));
        return backend.next();
    }

    private RawClient queue(Request request) {
        long before = gateway.metrics().sum("olc_queued");
        RawClient client = gateway.open(request);
        awaitQueued(before + 1);
        return client;
    }

    private void awaitQueued(long calls) {
        eventually(() ->
                assertThat(gateway.metrics().sum("olc_queued", "pool=main")).isEqualTo(calls));
    }

    private static Request from(String tenant) {
        return chat("'max_tokens':5").key(tenant).header("X-Name", tenant);
    }

    /** Answers calls one by one, and returns their names in the order in which they came. */
    private List<String> serve(BackendCall running, int calls) {
        running.complete(10, 5);
        List<String> names = new ArrayList<>();
        for (int i = 0; i < calls; i++) {
            BackendCall call = backend.next();
            names.add(call.headers().get("X-Name"));
            call.complete(10, 5);
        }
        return names;
    }

    @Test
    void aFixedConcurrencyIsFilledButNeverExceeded() throws Exception {
        AtomicInteger running = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        backend.always(call -> {
            most.accumulateAndGet(running.incrementAndGet(), Math::max);
            // Some calls stay until the pool has been full, so that the peak does not depend on timing.
            eventually(() -> assertThat(most).hasValueGreaterThanOrEqualTo(3));
            running.decrementAndGet();
            call.complete(1, 1);
        });
        gateway = rig.gateway(pool(3));

        assertThat(Crowd.send(gateway, 16, 200, i -> chat())).containsOnly("200");

        assertThat(most).hasValue(3);
        assertThat(backend.calls()).hasSize(200);
        assertThat(gateway.metrics().sum("olc_pool_limit", "pool=main")).isEqualTo(3);
    }

    @Test
    void noSlotIsLostOrGainedWhileCallersComeAndGo() throws Exception {
        backend.always(call -> call.complete(1, 1));
        gateway = rig.gateway(ledger());
        var leavers = CompletableFuture.runAsync(
                () -> IntStream.range(0, 150).forEach(i -> gateway.open(chat()).close()));

        assertThat(Crowd.send(gateway, 6, 150, i -> chat())).containsOnly("200");
        leavers.get();

        long charged = gateway.records().stream()
                .mapToLong(record -> record.get("input_tokens").asLong()
                        + record.get("output_tokens").asLong())
                .sum();
        assertThat(Spending.of(gateway).tokens()).isEqualTo(charged);
        backend.always(call -> {});
        gateway.open(chat());
        gateway.open(chat());
        awaitQueued(1);
        assertThat(gateway.metrics().sum("olc_in_flight", "pool=main")).isOne();
    }

    @Test
    void aHigherPriorityGoesFirst() {
        BackendCall running = fill(pool(1) + TENANTS);
        Stream.of("bulk", "plain", "urgent").forEach(tenant -> queue(from(tenant)));

        assertThat(Stream.of("interactive", "standard", "batch"))
                .allMatch(priority -> gateway.metrics().sum("olc_queued", "priority=" + priority) == 1);
        assertThat(serve(running, 3)).containsExactly("urgent", "plain", "bulk");
    }

    @Test
    void theFirstEnforcedRuleReplacesTheTenantsPriority() {
        BackendCall running = fill(pool(1) + TENANTS + """
                rules:
                  - {name: trial, mode: shadow, match: {tenant: urgent}, priority: interactive}
                  - {name: up, match: {tenant: bulk}, priority: interactive}
                  - {name: down, match: {tenant: [urgent, bulk]}, priority: batch}
                """);
        Stream.of("urgent", "plain", "bulk").forEach(tenant -> queue(from(tenant)));

        assertThat(serve(running, 3)).containsExactly("bulk", "plain", "urgent");
    }

    @Test
    void tenantsShareByWeight() {
        BackendCall running = fill(pool(1) + TENANTS);
        for (int i = 0; i < 24; i++) {
            gateway.open(from("plain"));
        }
        awaitQueued(24);
        for (int i = 0; i < 24; i++) {
            gateway.open(from("heavy"));
        }
        awaitQueued(48);

        assertThat(Collections.frequency(serve(running, 30), "heavy")).isBetween(19, 21);
    }

    @Test
    void aCallInAQueueThatStandsStillIsShedAndRefunded() {
        BackendCall running = fill(ledger());
        RawClient late = queue(chat());

        gateway.clock().advance(Duration.ofMillis(10_001));

        Response shed = late.response();
        assertThat(shed.verdict()).isEqualTo("429 overloaded");
        assertThat(shed.header("x-olc-rule")).isEqualTo("pool:main");
        assertThat(Long.parseLong(shed.header("retry-after"))).isPositive();
        assertThat(Long.parseLong(shed.header("retry-after-ms"))).isPositive();
        running.complete(3, 4);
        assertThat(gateway.charges()).containsExactly("429 refused 0+0", "200 completed 3+4");
        assertThat(gateway.records().get(0).get("queue_ms").asLong()).isEqualTo(10_001);
        assertThat(gateway.records())
                .map(record -> record.path("wait_reason").asString("none"))
                .containsExactly("concurrency", "none");
        assertThat(gateway.counted("olc_refusals_total", "code=overloaded")).isOne();
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 7));
        assertThat(backend.calls()).hasSize(1);
    }

    /** Queues this many calls at once, and returns their verdicts after each call has taken 8 s. */
    private List<String> verdictsOfACrowd(BackendCall first, int calls) {
        List<RawClient> crowd =
                Stream.generate(() -> gateway.open(chat())).limit(calls).toList();
        awaitQueued(calls);
        BackendCall running = first;
        while (true) {
            gateway.clock().advance(Duration.ofSeconds(8));
            int sent = backend.calls().size();
            running.complete(3, 4);
            eventually(() -> assertThat(
                            backend.calls().size() > sent || gateway.metrics().sum("olc_open_calls") == 0)
                    .isTrue());
            if (backend.calls().size() == sent) {
                return crowd.stream().map(client -> client.response().verdict()).toList();
            }
            running = backend.next();
        }
    }

    @Test
    void aFixedCrowdInAMovingQueueWaitsUpToFiveMinutes() {
        List<String> verdicts = verdictsOfACrowd(fill(ledger()), 40);

        // 37 turns of 8 s fit in 5 minutes.
        assertThat(Collections.frequency(verdicts, "200")).isEqualTo(37);
        assertThat(Collections.frequency(verdicts, "429 overloaded")).isEqualTo(3);
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(38, 38 * 7));
    }

    @Test
    void aStatedWaitHoldsForACrowdToo() {
        List<String> verdicts = verdictsOfACrowd(fill(pool("1, max-wait: {standard: 10s}")), 5);

        assertThat(verdicts).containsOnlyOnce("200").containsOnly("200", "429 overloaded");
    }

    @Test
    void aCrowdIsServedByAPoolThatAReloadHasRemoved() {
        BackendCall running = fill(pool(1));
        List<RawClient> crowd = List.of(queue(chat()), queue(chat()), queue(chat()));
        gateway.reload(pool(1).replace("main", "renamed"));

        for (int i = 0; i < crowd.size(); i++) {
            gateway.clock().advance(Duration.ofSeconds(8));
            running.complete(1, 1);
            running = backend.next();
        }
        running.complete(1, 1);

        assertThat(crowd).allMatch(client -> client.response().status() == 200);
    }

    @Test
    void eachPriorityHasItsOwnWait() {
        BackendCall running = fill(pool("1, max-wait: {interactive: 0s, standard: 1s}") + TENANTS);
        assertThat(gateway.send(from("urgent")).verdict()).isEqualTo("429 overloaded");
        RawClient plain = queue(from("plain"));
        queue(from("bulk"));

        gateway.clock().advance(Duration.ofSeconds(2));

        assertThat(plain.response().verdict()).isEqualTo("429 overloaded");
        assertThat(serve(running, 1)).containsExactly("bulk");
        assertThat(gateway.records())
                .filteredOn(record -> record.get("tenant").asString().equals("bulk"))
                .map(record -> record.get("queue_ms").asLong())
                .containsExactly(2_000L);
    }

    @Test
    void aCallThatLeavesTheQueueCostsNothing() {
        BackendCall running = fill(ledger());

        queue(stream()).close();

        awaitQueued(0);
        running.complete(3, 4);
        assertThat(gateway.charges()).containsExactlyInAnyOrder("499 cancelled 0+0", "200 completed 3+4");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 7));
        assertThat(backend.calls()).hasSize(1);
    }

    @Test
    void aConcurrencyLimitCountsQueuedCalls() {
        fill(pool(1) + "rules: [{name: two, limits: {concurrency: 2}}]");
        RawClient waiting = queue(chat());

        assertThat(gateway.send(chat()).verdict()).isEqualTo("429 concurrency_limit_exceeded");

        waiting.close();
        awaitQueued(0);
        queue(chat());
    }

    @ParameterizedTest
    @CsvSource({"shadow, 1", "off, 0"})
    void onlyEnforcementHoldsCalls(String mode, int reported) {
        BackendCall running = fill(pool("1, max-wait: {standard: 0s}") + "mode: " + mode);

        RawClient second = gateway.open(chat());
        backend.next().complete(10, 1);

        assertThat(second.response().status()).isEqualTo(200);
        running.complete(10, 1);
        gateway.awaitIdle();
        assertThat(gateway.counted("olc_refusals_total", "code=overloaded", "shadow=true"))
                .isEqualTo(reported);
    }

    @Test
    void aReloadKeepsTheQueueAndAppliesToIt() {
        fill(pool(1));
        List<RawClient> waiting = List.of(queue(chat()), queue(chat()));

        gateway.reload(pool(2));
        BackendCall second = backend.next();
        awaitQueued(1);
        gateway.reload(pool(2) + "mode: off");
        serve(second, 1);

        assertThat(waiting).allMatch(client -> client.response().status() == 200);
    }

    @Test
    void aCallQueuedForARemovedPoolStillHasItsDeadline() {
        String file = pool("1, max-wait: {standard: 200ms}");
        fill(file);
        RawClient waiting = queue(chat());

        gateway.reload(file.replace("main", "renamed"));
        gateway.clock().advance(Duration.ofSeconds(11));

        assertThat(waiting.response().verdict()).isEqualTo("429 overloaded");
    }

    @Test
    void aRequestThatCannotBeWrittenEndsAndFreesItsSlot() {
        backend.always(call -> call.complete(1, 1));
        gateway = rig.gateway(pool(1) + """
                routes:
                  - id: teams
                    uri: olc://main
                    predicates: ["Path=/{team}/v1/**"]
                    filters: ["AddRequestHeader=X-Team,{team}", StripPrefix=1]
                """);
        RawClient client = gateway.connect();

        // A header's value cannot start with a space. The calls in between leave a connection to reuse.
        for (int i = 0; i < 2; i++) {
            assertThat(client.write(chat().to("/%20a/v1/chat/completions"))
                            .response()
                            .verdict())
                    .isEqualTo("400 invalid_request");
            assertThat(client.write(chat().to("/a/v1/chat/completions"))
                            .response()
                            .verdict())
                    .isEqualTo("200");
        }
        assertThat(backend.calls()).hasSize(2);
    }

    @Test
    void timeInTheQueueIsNotTheBackendsSilence() {
        BackendCall running = fill(pool(1));
        gateway.reload(pool("1, timeouts: {first-token: 100ms}, heartbeat: 150ms"));
        RawClient waiting = queue(stream()).readUntil(": keep-alive");

        running.complete(1, 1);

        assertThat(waiting.response().body()).contains("upstream_timeout");
        backend.next().awaitClose();
    }
}
