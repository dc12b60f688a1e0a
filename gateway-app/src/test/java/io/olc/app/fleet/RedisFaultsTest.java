package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.fleet.SteadyLoad.Answer;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.testing.RedisServer;
import io.olc.testing.Relay;
import io.olc.testing.TestRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Redis fails while two processes are under load. Each fault strikes a standalone server and a cluster side by side.
 * Delays are printed and not asserted, as they depend on the machine.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RedisFaultsTest {
    private static final Duration TIMEOUT = Duration.ofMillis(250);
    private static final Duration SKEW = Duration.ofSeconds(5);
    private static final int OUTPUT = 3;
    private static final String FILE = "redis: {url: 'REDIS', timeout: " + TIMEOUT.toMillis() + "ms}\nrules:\n"
            + Stream.of("stalled", "half-open", "no-reply", "no-scripts", "no-data", "killed", "failover")
                    .map("""
                              - name: %1$s
                                match: {model: %1$s}
                                limits: [{output-tokens: 1M, reset: never}, {concurrency: 100}, {requests: 1M, every: 1h}]
                              - {name: %1$s-slot, match: {model: %1$s-slot}, limits: [{concurrency: 1}]}
                            """::formatted)
                    .collect(Collectors.joining());

    /** A fleet, and the relays that all of its traffic to Redis goes through. */
    private record Site(Fleet fleet, List<Relay> relays) {}

    /** Whether a fault leaves Redis with all that it had acknowledged. */
    private enum Data {
        KEPT,
        LOST
    }

    private final List<Site> sites = new ArrayList<>();

    @BeforeAll
    void start() {
        TestRedis standalone = TestRedis.standalone(TestRedis.Option.ACL);
        Relay relay = new Relay(standalone.port());
        sites.add(new Site(new Fleet("standalone", standalone, standalone.url(relay), SKEW, FILE), List.of(relay)));

        TestRedis cluster = TestRedis.cluster(3, TestRedis.Option.ACL);
        List<Relay> relays =
                cluster.masters().stream().map(RedisFaultsTest::announceRelay).toList();
        Rig.eventually(() -> assertThat(cluster.masters())
                .allSatisfy(master -> assertThat(master.commands().clusterNodes())
                        .contains(relays.stream()
                                .map(each -> ":" + each.port() + "@")
                                .toList())));
        sites.add(new Site(new Fleet("cluster", cluster, cluster.url(relays.get(0)), SKEW.negated(), FILE), relays));
    }

    private static Relay announceRelay(RedisServer master) {
        Relay relay = new Relay(master.port());
        master.commands().configSet("cluster-announce-port", String.valueOf(relay.port()));
        return relay;
    }

    @AfterAll
    void stop() throws IOException {
        for (Site site : sites) {
            site.fleet.close();
            site.relays.forEach(Relay::close);
        }
    }

    @Test
    void stalled() {
        onBoth("stalled", Data.KEPT, (site, load) -> {
            site.relays.forEach(Relay::stall);
            try {
                assertCallsSkipRedis(site.fleet, load);
            } finally {
                site.relays.forEach(Relay::resume);
            }
        });
    }

    @Test
    void halfOpen() {
        onBoth(
                "half-open",
                Data.KEPT,
                (site, load) -> awaitOutages(site.fleet, 2, () -> site.relays.forEach(Relay::swallow)));
    }

    @Test
    void repliesDropped() {
        onBoth("no-reply", Data.KEPT, (site, load) -> {
            for (int i = 0; i < 3; i++) {
                site.fleet.awaitDegraded(false);
                awaitOutages(site.fleet, 1, () -> site.relays.forEach(relay -> relay.dropReplyTo("no-reply:")));
            }
        });
    }

    @Test
    void flushedOfScripts() {
        onBoth(
                "no-scripts",
                Data.KEPT,
                (site, load) -> site.fleet
                        .redis
                        .masters()
                        .forEach(master -> master.commands().scriptFlush()));
    }

    @Test
    void flushedOfData() {
        onBoth(
                "no-data",
                Data.LOST,
                (site, load) -> site.fleet
                        .redis
                        .masters()
                        .forEach(master -> master.commands().flushall()));
    }

    // Last, because a restarted cluster no longer announces its relays.
    @Order(Integer.MAX_VALUE)
    @Test
    void killed() {
        onBoth("killed", Data.LOST, (site, load) -> {
            site.fleet.redis.kill();
            assertCallsSkipRedis(site.fleet, load);
            site.fleet.redis.restart();
        });
    }

    @Test
    void failedOverBySentinel() throws IOException {
        TestRedis redis = TestRedis.sentinel();
        try (Fleet fleet = new Fleet("sentinel", redis, redis.url(), SKEW, FILE)) {
            strike(
                    new Site(fleet, List.of()),
                    "failover",
                    Data.LOST,
                    (site, load) -> awaitOutages(fleet, 2, redis::failover));
        }
    }

    private void onBoth(String model, Data data, BiConsumer<Site, SteadyLoad> fault) {
        var strikes = sites.stream().map(site -> Fleet.inBackground(() -> strike(site, model, data, fault)));
        CompletableFuture.allOf(strikes.toArray(CompletableFuture[]::new)).join();
    }

    /** @param fault returns once Redis is there again */
    private static void strike(Site site, String model, Data data, BiConsumer<Site, SteadyLoad> fault) {
        Fleet fleet = site.fleet;
        Request call = Request.chat("'max_tokens':7", "'seed':" + OUTPUT).model(model);
        fleet.race(4, 40, call);
        fleet.awaitDegraded(false);

        SteadyLoad load = new SteadyLoad(fleet, call);
        long recovery;
        try (load) {
            load.next(40);
            fault.accept(site, load);
            long mended = System.nanoTime();
            fleet.awaitDegraded(false);
            recovery = Duration.ofNanos(System.nanoTime() - mended).toMillis();
            load.next(40);
        }

        assertThat(load.answers()).extracting(Answer::verdict).containsOnly("200");
        assertOneSlotIsShared(fleet, model + "-slot");
        long served = fleet.backend.served(model).outputTokens.get();
        // Redis can lose only what it acknowledged just before: at most a call for each caller, either way.
        long slack = data == Data.KEPT ? 0 : SteadyLoad.CALLERS * 7;
        Rig.eventually(() -> assertThat(StoredQuota.of(fleet.redis, model).used())
                .as("%s on %s", model, fleet)
                .isBetween(served - slack, served + slack));
        Rig.eventually(() -> assertThat(Fleet.outputTokens(fleet.a.admin(Fleet.USAGE), model))
                .as("the usage totals of %s on %s", model, fleet)
                .isEqualTo(served));
        Duration slowest = load.answers().stream()
                .map(Answer::took)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        System.out.printf(
                "%s, %s: slowest of %d calls %d ms, shared again after %d ms, %d tokens charged for %d%n",
                fleet,
                model,
                load.answers().size(),
                slowest.toMillis(),
                recovery,
                StoredQuota.of(fleet.redis, model).used(),
                served);
    }

    private static void assertCallsSkipRedis(Fleet fleet, SteadyLoad load) {
        fleet.awaitDegraded(true);
        // A call that waited for Redis would take the whole timeout. A busy machine may delay some that do not.
        assertThat(load.next(100))
                .filteredOn(answer -> answer.took().compareTo(TIMEOUT) < 0)
                .hasSizeGreaterThan(50);
    }

    /** The gauge may be up too briefly to be seen, so this waits for the replicas to log that Redis is back. */
    private static void awaitOutages(Fleet fleet, int replicas, Runnable cause) {
        long a = recoveries(fleet.a);
        long b = recoveries(fleet.b);
        cause.run();
        Rig.eventually(() -> assertThat(Long.signum(recoveries(fleet.a) - a) + Long.signum(recoveries(fleet.b) - b))
                .isGreaterThanOrEqualTo(replicas));
    }

    private static long recoveries(GatewayProcess replica) {
        return replica.log()
                .lines()
                .filter(line -> line.contains(" is available"))
                .count();
    }

    private static void assertOneSlotIsShared(Fleet fleet, String model) {
        CountingBackend.Held held = fleet.hold(fleet.a, Request.stream(), model);
        Rig.eventually(
                () -> assertThat(fleet.b.send(Request.chat().model(model)).verdict())
                        .isEqualTo("429 concurrency_limit_exceeded"));
        held.finish(0);
    }
}
