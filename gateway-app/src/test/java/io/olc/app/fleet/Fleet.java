package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.testing.TestRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

/** Two gateway processes with one file, one Redis and one backend. The clock of {@code b} is off. */
final class Fleet implements AutoCloseable {
    static final String DEGRADED = "olc_redis_degraded";

    static final String USAGE = "/api/usage";

    final TestRedis redis;
    final CountingBackend backend = new CountingBackend();
    final GatewayProcess a;
    final GatewayProcess b;
    private final String name;

    /** @param yaml the file but for its pool, with {@code REDIS} for Redis's URL */
    Fleet(String name, TestRedis redis, String url, Duration skew, String yaml) {
        this.name = name;
        this.redis = redis;
        String file = yaml.replace("REDIS", url)
                + "pools: {main: {endpoints: ['%s'], concurrency: unlimited}}\n".formatted(backend.url());
        a = GatewayProcess.start(file);
        b = GatewayProcess.startSkewed(file, skew);
    }

    /** Opens a stream, asking again while it is refused: the slot of a call that has just ended returns a moment later. */
    CountingBackend.Held hold(GatewayProcess replica, Request stream, String model) {
        AtomicReference<CountingBackend.Held> held = new AtomicReference<>();
        Rig.eventually(() -> {
            RawClient client = replica.open(stream.model(model));
            try {
                held.set(backend.hold(client, model));
            } catch (AssertionError refused) {
                client.close();
                throw refused;
            }
        });
        return held.get();
    }

    /** The two in turn. */
    GatewayProcess replica(int turn) {
        return turn % 2 == 0 ? a : b;
    }

    void awaitDegraded(boolean degraded) {
        a.awaitMetric(DEGRADED, degraded ? 1 : 0);
        b.awaitMetric(DEGRADED, degraded ? 1 : 0);
    }

    /** Sends the calls as fast as they are answered, half of the callers to each replica, and counts the verdicts. */
    Map<String, Integer> race(int callers, int calls, Request request) {
        AtomicInteger left = new AtomicInteger(calls);
        Map<String, Integer> verdicts = new ConcurrentHashMap<>();
        List<CompletableFuture<Void>> running = IntStream.range(0, callers)
                .mapToObj(caller -> inBackground(() -> {
                    try (RawClient client = replica(caller).connect()) {
                        while (left.getAndDecrement() > 0) {
                            verdicts.merge(client.write(request).response().verdict(), 1, Integer::sum);
                        }
                    }
                }))
                .toList();
        running.forEach(CompletableFuture::join);
        return verdicts;
    }

    /** A model's total, from the answer to {@link #USAGE}. */
    static long outputTokens(Response usage, String model) {
        assertThat(usage.status()).as(usage.body()).isEqualTo(200);
        return usage.json()
                .get("rows")
                .valueStream()
                .filter(row -> row.get("model").asString().equals(model))
                .mapToLong(row -> row.get("output_tokens").asLong())
                .sum();
    }

    static CompletableFuture<Void> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, task -> new Thread(task).start());
    }

    @Override
    public String toString() {
        return name;
    }

    @Override
    public void close() throws IOException {
        try (redis;
                backend;
                a;
                b) {
            // Closing is all there is to do.
        }
    }
}
