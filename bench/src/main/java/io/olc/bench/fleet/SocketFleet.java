package io.olc.bench.fleet;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.overload.SocketPath;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Redis;
import io.olc.bench.simulation.Setup;
import io.olc.model.Priority;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import reactor.core.publisher.Mono;

/** Packaged replicas on one Redis, and one gateway beside them. Each row has a pool and a mock of its own. */
final class SocketFleet implements AutoCloseable {
    private static final int MOST_OPEN = 4_000;
    private static final String NO_POOLS =
            "routes: [{id: none, uri: 'http://127.0.0.1:1', predicates: [Path=/none]}]\n";
    private static final String TENANTS = """
            tenants:
              heavy: {keys: [%1$sheavy], weight: 4}
              light: {keys: [%1$slight]}
              a: {keys: [%1$sa]}
              b: {keys: [%1$sb]}
              interactive: {keys: [%1$sinteractive], priority: interactive}
              batch: {keys: [%1$sbatch], priority: batch}
            """.formatted(SocketPath.key(""));

    enum Routing {
        /** To the one gateway. */
        ALONE,
        /** Each call to any replica. */
        SPREAD,
        /** The first tenant to the first replica, and the other to the last. */
        PINNED;

        static final List<Routing> OF_FLEET = List.of(SPREAD, PINNED);

        String row(String scenario) {
            return scenario + (this == PINNED ? ", pinned" : ", spread");
        }
    }

    /** @param settings more of the pool's, each after a comma */
    record Pool(String model, MockServer mock, Routing routing, String settings) {}

    record Lane(Setup setup, Pool pool, SocketPath path) {}

    private final BenchRig rig = new BenchRig(List.of("-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    private final List<Pool> pools = new ArrayList<>();
    private final List<Gateway> replicas = new CopyOnWriteArrayList<>();
    private final Gateway alone;
    private Redis redis;
    private String ofFleet = NO_POOLS;
    private String ofAlone = NO_POOLS;
    private int models;

    SocketFleet() throws IOException, InterruptedException {
        BenchRig.require(Redis.PROGRAMS);
        redis = Redis.start(rig);
        alone = Gateway.serve(rig, TENANTS + ofAlone);
        join();
        join();
    }

    Redis redis() {
        return redis;
    }

    void restartRedis() throws IOException, InterruptedException {
        redis = redis.startAgain();
    }

    void join() throws IOException, InterruptedException {
        replicas.add(Gateway.serve(rig, "redis: {url: '" + redis.url() + "'}\n" + TENANTS + ofFleet));
    }

    /** The oldest replica, which gets no more calls. */
    Gateway takeOut() {
        return replicas.remove(0);
    }

    Pool pool(EngineSettings engine, Routing routing, String settings) {
        String model = "model-" + models++;
        var pool = new Pool(
                model,
                MockServer.start(MockSettings.defaults().withModels(model).withEngine(engine)),
                routing,
                settings);
        pools.add(pool);
        return pool;
    }

    /** @param awaited whether every call gets time to finish, and not just the interactive ones */
    Lane lane(Setup setup, Routing routing, String settings, boolean awaited) {
        Pool pool = pool(setup.engine.withPrefixCaching(false), routing, settings);
        return new Lane(
                setup,
                pool,
                new SocketPath(
                        setup,
                        call -> url(routing, call.flow.equals(setup.flows.get(0))),
                        call -> awaited || call.flow.priority() == Priority.INTERACTIVE,
                        pool.model,
                        MOST_OPEN));
    }

    URI url(Routing routing, boolean firstTenant) {
        List<Gateway> serving = List.copyOf(replicas);
        return switch (routing) {
            case ALONE -> alone.url();
            case SPREAD ->
                serving.get(ThreadLocalRandom.current().nextInt(serving.size())).url();
            case PINNED -> serving.get(firstTenant ? 0 : serving.size() - 1).url();
        };
    }

    /** Puts the pools that have been made in the gateways' files, in place of the last ones. */
    void openPools() throws IOException, InterruptedException {
        String next = section(false);
        for (Gateway replica : replicas) {
            replica.reconfigure(ofFleet, next);
        }
        ofFleet = next;
        if (!section(true).equals(ofAlone)) {
            alone.reconfigure(ofAlone, section(true));
            ofAlone = section(true);
        }
        // For the first scrapes.
        pause(Duration.ofSeconds(1));
    }

    void closePools() {
        pools.forEach(pool -> pool.mock.close());
        pools.clear();
    }

    private String section(boolean ofOne) {
        String listed = pools.stream()
                .filter(pool -> (pool.routing == Routing.ALONE) == ofOne)
                .map(pool -> "  %1$s: {endpoints: ['%2$s'], models: [%1$s]%3$s}\n"
                        .formatted(pool.model, pool.mock.url(), pool.settings))
                .collect(Collectors.joining());
        return listed.isEmpty() ? NO_POOLS : "pools:\n" + listed;
    }

    static Mono<Void> play(List<Lane> lanes, long start) {
        return Mono.when(lanes.stream().map(lane -> lane.path.play(start)).toList());
    }

    static void pause(Duration length) throws InterruptedException {
        Thread.sleep(Math.max(0, length.toMillis()));
    }

    @Override
    public void close() {
        rig.close();
        closePools();
    }
}
