package io.olc.pool;

import io.olc.model.Clock;
import io.olc.model.Mode;
import io.olc.model.PoolConfig;
import io.olc.model.QueueConfig;
import io.olc.pool.schedule.PoolScheduler;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Interchangeable model servers. It outlives reloads that keep its name, and so do its counts. */
public final class Pool {
    private final Clock clock;
    private final PoolScheduler<Endpoint> scheduler;
    private volatile PoolConfig config;
    private volatile List<Endpoint> endpoints = List.of();
    private volatile Map<String, ModelCard> learnt = Map.of();
    private volatile Map<String, ModelCard> models = Map.of();

    Pool(PoolConfig config, Mode mode, Clock clock) {
        this.clock = clock;
        this.scheduler = new PoolScheduler<>(clock);
        this.config = config;
        configure(config, mode);
    }

    /** For a server that a route names by its URL. */
    public static Pool ofOne(URI server, Clock clock) {
        return new Pool(
                new PoolConfig(
                        server.toString(),
                        List.of(server),
                        List.of(),
                        null,
                        PoolConfig.Timeouts.DEFAULT,
                        true,
                        QueueConfig.UNLIMITED,
                        null),
                Mode.ENFORCE,
                clock);
    }

    synchronized void configure(PoolConfig next, Mode mode) {
        Map<URI, Endpoint> known = new LinkedHashMap<>();
        endpoints.forEach(endpoint -> known.put(endpoint.uri(), endpoint));
        endpoints = next.endpoints().stream()
                .map(uri -> known.computeIfAbsent(uri, Endpoint::new))
                .toList();
        config = next;
        scheduler.configure(next.queue(), mode);
        scheduler.setEndpoints(endpoints);
        learn(learnt);
    }

    synchronized void learn(Map<String, ModelCard> listed) {
        learnt = listed;
        Map<String, ModelCard> named = new LinkedHashMap<>();
        config.models().forEach(id -> named.put(id, listed.getOrDefault(id, ModelCard.named(id))));
        models = named.isEmpty() ? listed : named;
    }

    public PoolConfig config() {
        return config;
    }

    public String name() {
        return config.name();
    }

    public List<Endpoint> endpoints() {
        return endpoints;
    }

    /** Those that the file names, else those that the endpoints last listed. */
    public Map<String, ModelCard> models() {
        return models;
    }

    public int inFlight() {
        return scheduler.inFlight();
    }

    public PoolScheduler<Endpoint> scheduler() {
        return scheduler;
    }

    /** Whether no endpoint is healthy. */
    public boolean isDown() {
        return endpoints.stream().noneMatch(Endpoint::healthy);
    }

    /** Takes note of how a call went. Any thread may call it, and it is cheap while all is well. */
    public void report(Endpoint endpoint, Endpoint.Result result) {
        if (result != Endpoint.Result.SERVED || !endpoint.health.spotless()) {
            judge(endpoint, health -> health.called(result, maySpare(endpoint), clock.nanos()));
        }
    }

    synchronized void judge(Endpoint endpoint, Consumer<Health> news) {
        boolean was = endpoint.healthy();
        news.accept(endpoint.health);
        if (endpoint.healthy() != was && endpoints.contains(endpoint)) {
            scheduler.setHealthy(endpoint, !was);
        }
    }

    /** Callers can provoke a 5xx, so failures eject only while at least half of the pool is doing better. */
    private boolean maySpare(Endpoint failing) {
        long sound = endpoints.stream()
                .filter(other -> !other.equals(failing) && other.health.sound())
                .count();
        return 2 * sound >= endpoints.size();
    }
}
