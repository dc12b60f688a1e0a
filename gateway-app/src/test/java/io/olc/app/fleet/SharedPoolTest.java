package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ScriptOutputType;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** Two gateways on one Redis schedule a pool as one. They exchange reports when the test moves their clocks. */
class SharedPoolTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final int SLOTS = 4;
    private static final String BOARD = "olc:1:{0}:pools";
    private static final String DIGESTS = """
            local notices = redis.call('HVALS', KEYS[1])
            for i, notice in ipairs(notices) do notices[i] = redis.sha1hex(notice) end
            return notices
            """;
    // The timeout is long so that a busy machine is never taken for an outage.
    private static final String FILE = """
            redis: {url: "%s", timeout: 5s}
            tenants:
              heavy: {keys: [sk-heavy], weight: 4}
              light: {keys: [sk-light]}
              chat: {keys: [sk-chat], priority: interactive}
              batch: {keys: [sk-batch], priority: batch}
            pools:
              main: {endpoints: ['%s'], concurrency: %d, max-wait: {interactive: 10m, standard: 10m, batch: 10m}}
            """;

    private final Queue<BackendCall> running = new ConcurrentLinkedQueue<>();
    private final AtomicInteger mostAtOnce = new AtomicInteger();
    /** The tenant of each call that has reached the backend. */
    private final List<String> started = new CopyOnWriteArrayList<>();

    private final URI backend = rig.backend().always(this::hold).url();
    private TestRedis redis;
    private String file;
    private TestGateway a;
    private TestGateway b;

    @ParameterizedTest
    @ValueSource(strings = {"single", "sentinel", "cluster"})
    void oneReplicaCanUseEverySlotAndTwoUseNoMore(String kind) {
        start(
                switch (kind) {
                    case "sentinel" -> TestRedis.sentinel(TestRedis.Option.ACL);
                    case "cluster" -> TestRedis.cluster(2, TestRedis.Option.ACL);
                    default -> TestRedis.standalone(TestRedis.Option.ACL);
                });
        for (TestGateway replica : List.of(b, a)) {
            List<RawClient> calls = send(replica, "light", SLOTS);
            exchangeUntil(() -> running.size() == SLOTS);
            serve(calls);
        }

        List<RawClient> first = send(a, "light", 2 * SLOTS);
        List<RawClient> second = send(b, "light", 2 * SLOTS);
        serve(first, second);

        assertThat(mostAtOnce).hasValue(SLOTS);
    }

    @Test
    void prioritiesAndWeightsHoldForTenantsOnDifferentReplicas() {
        start(TestRedis.standalone());
        List<RawClient> batch = send(a, "batch", 20);
        exchangeUntil(() -> running.size() == SLOTS);
        List<RawClient> chat = send(b, "chat", 12);
        exchange();
        exchange();
        serve(batch, chat);
        // A pool that has just fallen idle waits for no one, so a few go first. In equal shares, 12 would.
        assertThat(Collections.frequency(started.subList(SLOTS, started.lastIndexOf("chat")), "batch"))
                .as("%s", started)
                .isLessThanOrEqualTo(6);

        started.clear();
        List<RawClient> heavy = send(a, "heavy", 70);
        List<RawClient> light = send(b, "light", 40);
        serve(heavy, light);
        // 15 by the weights, and 37 in equal shares. A replica may be a few exchanges ahead.
        assertThat(Collections.frequency(started.subList(0, 75), "light"))
                .as("%s", started)
                .isBetween(8, 23);
    }

    @Test
    void aRemovedPoolDrainsWithinItsSlots() {
        start(TestRedis.standalone());
        List<RawClient> first = send(a, "light", 2 * SLOTS);
        exchangeUntil(() -> running.size() == SLOTS);
        List<RawClient> second = send(b, "light", SLOTS);

        a.reload(file.replace("main:", "other:")
                .replace(backend.toString(), rig.unreachable().toString()));
        // For longer than a silent replica keeps its slots.
        IntStream.range(0, 35).forEach(round -> exchange());
        serve(first, second);

        assertThat(mostAtOnce).hasValue(SLOTS);
    }

    @Test
    void aReplicaThatStopsHandsItsSlotsOver() {
        start(TestRedis.standalone());
        List<RawClient> first = send(a, "light", SLOTS);
        exchangeUntil(() -> running.size() == SLOTS);
        serve(first);

        a.restart();
        List<RawClient> second = send(b, "light", SLOTS);
        // Far less than a dead replica's lease.
        IntStream.range(0, 6).forEach(round -> exchange());

        Rig.eventually(() -> assertThat(running).hasSize(SLOTS));
        serve(second);
    }

    @Test
    void aReplicaThatStartsWithoutRedisUsesItsShare() {
        String away = "redis://" + rig.unreachable().getAuthority();
        a = rig.ownGateway(FILE.formatted(away, backend, SLOTS), beans -> {});
        List<RawClient> calls = send(a, "light", SLOTS);

        a.clock().advance(Duration.ofMillis(1_100));

        for (int round = 0; round < 2; round++) {
            Rig.eventually(() -> assertThat(running).hasSize(SLOTS / 2));
            finishRunning();
        }
        assertThat(calls).allMatch(call -> call.response().status() == 200);
        assertThat(mostAtOnce).hasValue(SLOTS / 2);
    }

    @Test
    void aPoolWithRoomAsksRedisNothingForACall() {
        redis = rig.closing(TestRedis.standalone());
        URI prompt = rig.backend().always(call -> call.complete(10, 1)).url();
        a = rig.ownGateway(
                "redis: {url: '%s'}\npools: {main: {endpoints: ['%s']}}\n".formatted(redis.url(), prompt), beans -> {});
        RawClient client = a.connect();

        // Heartbeats go on, and a replica that has just started reads each day's totals.
        Rig.eventually(() -> {
            redis.commands().configResetstat();
            for (int call = 0; call < 40; call++) {
                assertThat(client.write(Request.chat()).response().status()).isEqualTo(200);
            }
            assertThat(scriptsRun()).isLessThan(10);
        });
    }

    private int scriptsRun() {
        return Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+)")
                .matcher(redis.commands().info("commandstats"))
                .results()
                .mapToInt(stat -> Integer.parseInt(stat.group(1)))
                .sum();
    }

    private void start(TestRedis server) {
        redis = rig.closing(server);
        file = FILE.formatted(redis.url(), backend, SLOTS);
        a = rig.ownGateway(file, beans -> {});
        b = rig.ownGateway(file, beans -> {});
        a.awaitMetric(Fleet.DEGRADED, 0);
        b.awaitMetric(Fleet.DEGRADED, 0);
        exchange();
    }

    private void hold(BackendCall call) {
        String tenant = JsonMapper.shared().readTree(call.body()).get("model").asString();
        synchronized (running) {
            started.add(tenant);
            running.add(call);
            mostAtOnce.accumulateAndGet(running.size(), Math::max);
        }
    }

    /** Returns once the replica has taken them all in. */
    private static List<RawClient> send(TestGateway replica, String tenant, int calls) {
        List<RawClient> clients = IntStream.range(0, calls)
                .mapToObj(call -> replica.open(Request.chat().model(tenant).key("sk-" + tenant)))
                .toList();
        Rig.eventually(() -> assertThat(replica.metrics().series()).containsEntry("olc_open_calls", (double) calls));
        return clients;
    }

    private void serve(List<RawClient> first, List<RawClient> second) {
        serve(Stream.concat(first.stream(), second.stream()).toList());
    }

    /** Answers what has reached the backend after each exchange. */
    private void serve(List<RawClient> calls) {
        var answered = new AtomicInteger();
        exchangeUntil(() -> answered.addAndGet(finishRunning()) == calls.size());
        assertThat(calls).allMatch(call -> call.response().status() == 200);
        a.awaitIdle();
        b.awaitIdle();
    }

    private int finishRunning() {
        int calls = running.size();
        IntStream.range(0, calls).forEach(call -> running.remove().complete(10, 10));
        return calls;
    }

    private void exchangeUntil(BooleanSupplier done) {
        for (int round = 0; !done.getAsBoolean(); round++) {
            assertThat(round).as("exchanges, after %s", started).isLessThan(300);
            exchange();
        }
    }

    /** Time moves only as fast as both replicas report, so neither is ever cut off. */
    private void exchange() {
        List<String> before = notices();
        a.clock().advance(Duration.ofMillis(200));
        b.clock().advance(Duration.ofMillis(200));
        Rig.eventually(() -> assertThat(notices())
                .filteredOn(notice -> !before.contains(notice))
                .hasSizeGreaterThanOrEqualTo(2));
    }

    private List<String> notices() {
        return redis.masterOf(BOARD).commands().eval(DIGESTS, ScriptOutputType.MULTI, BOARD);
    }
}
