package io.olc.bench.soak;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Redis;
import io.olc.bench.rig.ScrapedMetrics;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Two replicas, their Redis and their backends. The backends run in this process, which spares four JVMs. */
final class SoakFleet implements AutoCloseable {
    /** The quick compiler alone keeps the run's load small and even. */
    static final List<String> JVM_OPTIONS = List.of(
            "-Xmx96m",
            "-XX:MaxDirectMemorySize=32m",
            "-XX:+UseG1GC",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:TieredStopAtLevel=1",
            "-XX:SoftRefLRUPolicyMSPerMB=0",
            "-Dio.netty.leakDetection.level=paranoid",
            "-Dio.netty.leakDetection.targetRecords=0");

    static final String PACED = "paced";
    static final String ALIAS = "alias";
    static final String NARROW = "narrow";
    static final String INSTANT = "instant";
    static final int SHARED_TENANT = 0;
    static final int NODE_TENANT = 1;
    static final int RATIONED_TENANT = 2;
    static final int SLOTS = 24;
    static final int TOKENS_A_SECOND = 20;
    static final int MAX_BODY_BYTES = 1 << 20;
    static final int BACKENDS = 4;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Each reload changes the edition, and so a pool and the name of a rule. Every call has a counter of its own. */
    private static final String SETTINGS = """
            max-body: %d
            redis: {url: '%s', timeout: 10s}
            pools:
              paced: {endpoints: ['%s', '%s'], models: [paced], api-key: edition-0}
              narrow: {endpoints: ['%s'], models: [narrow], concurrency: 1, max-wait: {standard: 1s}}
              instant: {endpoints: ['%6$s'], models: [instant], concurrency: 64}
            aliases: {alias: paced}
            routes: [{id: plain, uri: '%6$s', predicates: [Path=/plain/**], filters: [StripPrefix=1]}]
            tenants: {shared: {keys: [%7$s]}, node: {keys: [%8$s]}, rationed: {keys: [%9$s]}}
            tags: {call: {header: X-Call}}
            record-tags: [call]
            sessions: {window: 10s, ttl: 10s, tokens: 10M, history: true}
            prices: {currency: USD, models: {'*': {input: 0.2, cached-input: 0.02, output: 0.6}}}
            notify: {url: '%6$s/hook'}
            rules:
              - {name: teams, per: [tenant], limits: [{requests: 10k, every: 1s}, {tokens: 100B, reset: month}]}
              - {name: budget, per: [tenant], limits: [{spend: 1000, reset: month, warn-at: 0.001%%}]}
              - {name: patient, match: {tenant: shared}, max-wait: 1m, limits: [{requests: 10, every: 1s}]}
              - {name: lenient, match: {tenant: node}, max-wait: 1m, over-limit: batch, limits: [{requests: 10, every: 1s}]}
              - {name: shared-slots, match: {tenant: shared}, per: [tenant], limits: [{concurrency: %10$d}]}
              - {name: node-slots, match: {tenant: node}, scope: node, limits: [{concurrency: %10$d}]}
              - {name: ration, match: {tenant: rationed}, limits: [{requests: 1, every: 10s}]}
              - {name: edition-0, per: [call], limits: [{requests: 10, every: 1s}, {concurrency: 2}]}
            """;

    final List<Gateway> replicas = new ArrayList<>();
    private final List<MockSettings> settings = new ArrayList<>();
    private final List<MockServer> backends = new ArrayList<>();
    private Redis redis;
    private int edition;

    SoakFleet(BenchRig rig) throws IOException, InterruptedException {
        redis = Redis.start(rig);
        for (String model : List.of(PACED, PACED, NARROW, INSTANT)) {
            var mock = MockSettings.defaults()
                    .withModels(model)
                    .withPort(rig.freeAddress().getPort());
            settings.add(model.equals(INSTANT) ? mock.withInstant() : mock.withTokensPerSecond(TOKENS_A_SECOND));
        }
        settings.forEach(each -> backends.add(MockServer.start(each)));
        String yaml = SETTINGS.formatted(
                MAX_BODY_BYTES,
                redis.url(),
                backends.get(0).url(),
                backends.get(1).url(),
                backends.get(2).url(),
                backends.get(3).url(),
                Gateway.key(SHARED_TENANT),
                Gateway.key(NODE_TENANT),
                Gateway.key(RATIONED_TENANT),
                SLOTS);
        for (int i = 0; i < 2; i++) {
            replicas.add(Gateway.serve(rig, yaml));
            replicas.get(i).awaitRedis();
        }
    }

    /** Returns once both replicas have the new file in force. */
    void reload() throws IOException, InterruptedException {
        for (Gateway replica : replicas) {
            replica.reconfigure("edition-" + edition, "edition-" + (edition + 1));
        }
        edition++;
    }

    /** Kills Redis, and starts an empty one once both replicas have missed it for so long. */
    void restartRedis(Duration down) throws IOException, InterruptedException {
        redis.kill();
        awaitAll("did not notice that Redis had gone", metrics -> metrics.gauge("olc_redis_degraded") == 1);
        Thread.sleep(down.toMillis());
        redis = redis.startAgain();
        awaitAll("did not return to Redis", metrics -> metrics.gauge("olc_redis_degraded") == 0);
    }

    /** Drops a backend's connections in the middle of a call, and returns once both replicas use its successor. */
    void restartBackend(int index, Duration down) throws IOException, InterruptedException {
        MockServer old = backends.get(index);
        Poll.until(Duration.ofSeconds(3), () -> old.running() > 0);
        old.close();
        Thread.sleep(down.toMillis());
        backends.set(index, MockServer.start(settings.get(index)));
        awaitAll("did not take a backend back", metrics -> metrics.sum("olc_endpoint_up", "") == BACKENDS);
    }

    int callsAtBackends() {
        return backends.stream().mapToInt(MockServer::running).sum();
    }

    private void awaitAll(String otherwise, Predicate<ScrapedMetrics> condition)
            throws IOException, InterruptedException {
        for (Gateway replica : replicas) {
            if (!Poll.until(PATIENCE, () -> condition.test(ScrapedMetrics.scrape(replica.admin())))) {
                throw replica.process().failure(otherwise);
            }
        }
    }

    @Override
    public void close() {
        backends.forEach(MockServer::close);
    }
}
