package io.olc.pool;

import io.olc.model.PoolConfig;
import io.olc.model.QueueConfig;
import java.net.URI;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Interchangeable model servers. It outlives reloads that keep its name, and so do its counts. */
public final class Pool {
    private final AtomicInteger inFlight = new AtomicInteger();
    private volatile PoolConfig config;
    private volatile List<Endpoint> endpoints = List.of();
    private volatile Map<String, ModelCard> learnt = Map.of();
    private volatile Map<String, ModelCard> models = Map.of();
    private int turn;

    Pool(PoolConfig config) {
        this.config = config;
        configure(config);
    }

    /** For a server that a route names by its URL. */
    public static Pool ofOne(URI server) {
        return new Pool(new PoolConfig(
                server.toString(),
                List.of(server),
                List.of(),
                null,
                PoolConfig.Timeouts.DEFAULT,
                true,
                QueueConfig.UNLIMITED,
                null));
    }

    synchronized void configure(PoolConfig next) {
        Map<URI, Endpoint> known = new LinkedHashMap<>();
        endpoints.forEach(endpoint -> known.put(endpoint.uri(), endpoint));
        endpoints = next.endpoints().stream()
                .map(uri -> known.computeIfAbsent(uri, Endpoint::new))
                .toList();
        config = next;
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
        return inFlight.get();
    }

    /** The endpoint with least in flight, of those not yet tried; equals take turns. Give it back exactly once. */
    public synchronized @Nullable Endpoint take(Collection<Endpoint> tried) {
        Endpoint best = null;
        turn = (turn + 1) % endpoints.size();
        for (int i = 0; i < endpoints.size(); i++) {
            Endpoint endpoint = endpoints.get((turn + i) % endpoints.size());
            if (!tried.contains(endpoint) && (best == null || endpoint.inFlight.get() < best.inFlight.get())) {
                best = endpoint;
            }
        }
        if (best != null) {
            best.inFlight.incrementAndGet();
            inFlight.incrementAndGet();
        }
        return best;
    }

    public void giveBack(Endpoint endpoint) {
        endpoint.inFlight.decrementAndGet();
        inFlight.decrementAndGet();
    }
}
