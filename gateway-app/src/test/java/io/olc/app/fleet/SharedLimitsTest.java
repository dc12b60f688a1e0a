package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.fleet.CountingBackend.Held;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.testing.TestRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Two processes, with clocks 5 s apart, keep one count. The last tests stop them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SharedLimitsTest {
    private static final Duration LEASE = Duration.ofSeconds(10);
    private static final String NO_SLOT = "429 concurrency_limit_exceeded";

    // The timeout is long so that a busy machine is never taken for an outage.
    private static final String FILE = """
            redis: {url: "REDIS", timeout: 5s}
            tenants:
              one: {keys: [sk-1, sk-2]}
              two: {keys: [sk-3]}
              new: {keys: [sk-new]}
            tags: {user: {header: X-User}}
            rules:
              - {name: race, match: {model: race}, limits: [{requests: 1000, reset: never}]}
              - {name: race-tenant, match: {model: race}, per: [tenant], limits: [{output-tokens: 1M, reset: never}]}
              - {name: slots, match: {model: slots}, limits: [{concurrency: 3}]}
              - {name: rate, match: {model: rate}, limits: [{requests: 10, every: 1s}]}
              - {name: user, match: {model: "many*"}, per: [user], limits: [{requests: 2, every: 24h}]}
              - {name: key, match: {model: "many*"}, per: [key], limits: [{requests: 3, reset: never}]}
              - {name: tenant, match: {model: "many*"}, per: [tenant], limits: [{requests: 5, reset: never}]}
              - {name: model, match: {model: "many*"}, per: [model], limits: [{requests: 6, reset: never}]}
              - {name: node, match: {model: "mixed*"}, scope: node, limits: [{requests: 3, reset: never}]}
              - {name: cluster, match: {model: mixed}, scope: cluster, limits: [{requests: 5, reset: never}]}
              - {name: long, match: {model: long}, limits: [{concurrency: 1}]}
              - {name: crash, match: {model: crash}, limits: [{concurrency: 4}, {output-tokens: 1M, reset: never}]}
              - {name: stop, match: {model: stop}, limits: [{concurrency: 1}, {output-tokens: 1M, reset: never}]}
            """;

    private final List<Fleet> fleets = new ArrayList<>();
    private final Map<Fleet, Held> longStreams = new HashMap<>();
    private long longStreamsBegan;

    @BeforeAll
    void start() {
        TestRedis standalone = TestRedis.standalone();
        fleets.add(new Fleet("standalone", standalone, standalone.url(), Duration.ofSeconds(-5), FILE));
        TestRedis cluster = TestRedis.cluster(3);
        fleets.add(new Fleet("cluster", cluster, cluster.url(), Duration.ofSeconds(5), FILE));
        fleets.forEach(fleet -> fleet.awaitDegraded(false));
        fleets.forEach(fleet -> longStreams.put(fleet, hold(fleet, fleet.a, "long")));
        longStreamsBegan = System.nanoTime();
    }

    @AfterAll
    void stop() throws IOException {
        for (Fleet fleet : fleets) {
            fleet.close();
        }
    }

    @Order(1)
    @ParameterizedTest(autoCloseArguments = false)
    @FieldSource("fleets")
    void racingCallsGetExactlyTheQuota(Fleet fleet) {
        Map<String, Integer> verdicts = fleet.race(32, 10_000, call("race"));

        assertThat(verdicts).containsEntry("200", 1000);
        assertThat(verdicts.keySet()).isSubsetOf("200", "429 insufficient_quota", "429 rate_limit_exceeded");
        assertThat(fleet.backend.served("race").calls).hasValue(1000);
        for (GatewayProcess replica : List.of(fleet.a, fleet.b)) {
            assertThat(replica.metrics().sum("olc_requests_total", "outcome=completed"))
                    .isPositive();
        }
    }

    @Order(2)
    @ParameterizedTest(autoCloseArguments = false)
    @FieldSource("fleets")
    void theBackendNeverSeesMoreThanTheConcurrency(Fleet fleet) {
        CountingBackend.Served served = fleet.backend.served("slots");
        served.delay = Duration.ofMillis(20);
        Rig.eventually(() -> {
            assertThat(fleet.race(16, 400, call("slots"))).containsOnlyKeys("200", NO_SLOT);
            assertThat(served.calls).hasValueGreaterThan(30);
        });
        assertThat(served.mostAtOnce).hasValueBetween(2, 3);

        assertExactlySlots(fleet, fleet.b, "slots", 3);
    }

    @Order(2)
    @ParameterizedTest(autoCloseArguments = false)
    @FieldSource("fleets")
    void clocksThatDisagreeMakeNoTokens(Fleet fleet) {
        long began = System.nanoTime();
        CountingBackend.Served served = fleet.backend.served("rate");
        Rig.eventually(() -> {
            assertThat(fleet.race(4, 100, call("rate")).keySet()).isSubsetOf("200", "429 rate_limit_exceeded");
            assertThat(served.calls).hasValueGreaterThanOrEqualTo(25);
        });

        assertThat(served.calls)
                .hasValueLessThanOrEqualTo(11 + (int) (since(began).toMillis() / 100));
    }

    @Order(2)
    @ParameterizedTest(autoCloseArguments = false)
    @FieldSource("fleets")
    void aCallTakesFromAllOfItsRulesOrNone(Fleet fleet) {
        // Key, user, model, and the rule that refuses. Each refusal is followed by a call that needs what it touched.
        List<String> steps = List.of(
                "sk-1 {u} many{a} -",
                "sk-1 {u} many{a} -",
                "sk-1 {u} many{a} user",
                "sk-1 }{u many{a} -",
                "sk-1 {} many{a} key",
                "sk-2 {} many{a} -",
                "sk-2 {} many{a} -",
                "sk-2 u many{a} tenant",
                "sk-3 {u} many{a} -",
                "sk-3 {u} many{a} model",
                "sk-3 {u} many{a}} -",
                "sk-3 {u} many{a}} user");
        for (int i = 0; i < steps.size(); i++) {
            List<String> step = List.of(steps.get(i).split(" "));
            Request request = Request.chat()
                    .key(step.get(0))
                    .header("X-User", step.get(1))
                    .model(step.get(2));
            assertRefusers(fleet.replica(i), request, step.get(3));
        }
    }

    @Order(2)
    @ParameterizedTest(autoCloseArguments = false)
    @FieldSource("fleets")
    void nodeAndClusterRulesDecideTogether(Fleet fleet) {
        assertRefusers(fleet.a, call("mixed"), "-", "-", "-", "node", "node");
        assertRefusers(fleet.b, call("mixed"), "-", "-", "cluster", "cluster");
        assertRefusers(fleet.b, call("mixed-alone"), "-", "node");
    }

    @Order(3)
    @Test
    void aKilledReplicasSlotsAndReservationsReturnAndItsProgressStaysCharged() {
        // Kept, since a client that is collected hangs up.
        List<Held> held = new ArrayList<>();
        for (Fleet fleet : fleets) {
            for (int cap : new int[] {100, 100, 100, Integer.MAX_VALUE}) {
                held.add(fleet.hold(
                        fleet.b, Request.stream("'max_tokens':" + cap).key("sk-new"), "crash"));
            }
            // A new tenant's first reservation is used up at 256 tokens, and it takes as many more.
            held.get(held.size() - 1).writeUpTo(256);
            Rig.eventually(() -> {
                assertThat(StoredQuota.of(fleet.redis, "crash").used()).isEqualTo(3 * 100 + 2 * 256);
                assertThat(Fleet.outputTokens(fleet.a.admin(Fleet.USAGE), "crash"))
                        .isEqualTo(256);
            });
            assertThat(fleet.a.send(call("crash")).verdict()).isEqualTo(NO_SLOT);
            assertThat(fleet.a.send(call("long")).verdict()).isEqualTo(NO_SLOT);
        }
        fleets.forEach(fleet -> fleet.b.kill());
        long killed = System.nanoTime();
        held.forEach(stream -> stream.client().close());

        for (Fleet fleet : fleets) {
            // Judged by when the refused call was sent, so that a slow answer cannot fail the test.
            Awaitility.await().pollInSameThread().atMost(LEASE.multipliedBy(4)).until(() -> {
                Duration sent = since(killed);
                boolean admitted = fleet.a.send(call("crash")).status() == 200;
                assertThat(admitted || sent.toSeconds() < 15)
                        .as("a slot after %s", sent)
                        .isTrue();
                return admitted;
            });
            System.out.printf(
                    "%s: a slot was back %d ms after the kill%n",
                    fleet, since(killed).toMillis());
        }
        for (Fleet fleet : fleets) {
            assertExactlySlots(fleet, fleet.a, "crash", 4);
            // The quota's lease can end a moment after the slots', and is given back when the quota is next read.
            Rig.eventually(() -> assertThat(fleet.a.send(call("crash")).header("x-ratelimit-remaining-tokens"))
                    .isEqualTo(String.valueOf(1_000_000 - 256 - 1)));
            assertThat(Fleet.outputTokens(fleet.a.admin(Fleet.USAGE), "crash")).isEqualTo(256);
        }
    }

    @Order(4)
    @Test
    void aStreamKeepsItsSlotForFourLeases() {
        Awaitility.await().pollInSameThread().atMost(LEASE.multipliedBy(6)).until(() -> {
            fleets.forEach(
                    fleet -> assertThat(fleet.a.send(call("long")).verdict()).isEqualTo(NO_SLOT));
            return since(longStreamsBegan).compareTo(LEASE.multipliedBy(4)) > 0;
        });
        for (Fleet fleet : fleets) {
            finishLongStream(fleet);
            assertExactlySlots(fleet, fleet.a, "long", 1);
        }
    }

    @Order(5)
    @ParameterizedTest(autoCloseArguments = false)
    @FieldSource("fleets")
    void sigtermSettlesOpenCalls(Fleet fleet) {
        finishLongStream(fleet);
        Held stream = hold(fleet, fleet.a, "stop");
        fleet.a.terminate();
        Rig.eventually(
                () -> assertThat(fleet.a.admin("/health/readiness").status()).isEqualTo(503));
        stream.finish(30);

        assertThat(fleet.a.awaitExit()).isZero();
        assertThat(fleet.a.records())
                .last()
                .satisfies(record ->
                        assertThat(record.get("output_tokens").asInt()).isEqualTo(30));
        assertThat(StoredQuota.of(fleet.redis, "stop")).isEqualTo(new StoredQuota(30, 0));
        assertThat(fleet.redis.masters())
                .flatMap(master -> master.commands().keys("*:concurrency:stop:*"))
                .isEmpty();
    }

    private void finishLongStream(Fleet fleet) {
        Held stream = longStreams.remove(fleet);
        if (stream != null) {
            stream.finish(0);
        }
    }

    private static Request call(String model) {
        return Request.chat("'max_tokens':1").model(model).key("sk-1");
    }

    private static Held hold(Fleet fleet, GatewayProcess replica, String model) {
        return fleet.hold(replica, Request.stream("'max_tokens':100").key("sk-1"), model);
    }

    private static void assertExactlySlots(Fleet fleet, GatewayProcess replica, String model, int slots) {
        List<Held> held = new ArrayList<>();
        while (held.size() < slots) {
            held.add(hold(fleet, replica, model));
        }
        assertThat(fleet.a.send(call(model)).verdict()).isEqualTo(NO_SLOT);
        held.forEach(stream -> stream.finish(0));
    }

    /** A refusal by the wrong rule is tried again, as what an earlier refusal took goes back a moment after it. */
    private static void assertRefusers(GatewayProcess replica, Request request, String... rules) {
        for (String rule : rules) {
            String refuser = Awaitility.await()
                    .pollInSameThread()
                    .pollDelay(Duration.ZERO)
                    .until(() -> refuser(replica.send(request)), actual -> actual.equals(rule) || actual.equals("-"));
            assertThat(refuser).as(request.toString()).isEqualTo(rule);
        }
    }

    private static String refuser(Response response) {
        return response.status() == 200
                ? "-"
                : Objects.requireNonNullElse(response.header("x-olc-rule"), response.body());
    }

    private static Duration since(long nanos) {
        return Duration.ofNanos(System.nanoTime() - nanos);
    }
}
