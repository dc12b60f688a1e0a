package io.olc.pool;

import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import io.olc.model.Clock;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PoolSignal;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.http.ClientTls;
import io.olc.pool.schedule.PoolScheduler;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Interchangeable model servers. It outlives reloads that keep its name, and so do its counts. */
public final class Pool {
    /** Outlasts the slowest pace of scraping a busy pool, and one slow answer. */
    private static final Duration LOAD_KEEPS = Duration.ofSeconds(3);

    private final Clock clock;
    private final Succession succession;
    private final PoolScheduler<Endpoint> scheduler;
    private volatile PoolConfig config;
    /** Null until an endpoint needs it. */
    private @Nullable ClientTls tls;

    private volatile List<Endpoint> endpoints = List.of();
    /** Of the endpoints before these, so that calls are salted at once when the pool comes back from zero. */
    private volatile boolean tookVllmFields;

    private volatile Map<String, ModelCard> learnt = Map.of();
    private volatile Map<String, ModelCard> models = Map.of();
    /** What the present endpoints list. */
    private volatile Map<String, ModelCard> listedNow = Map.of();

    private volatile boolean modelsInDoubt;

    Pool(PoolConfig config, Mode mode, Succession succession, Clock clock) {
        this.succession = succession;
        this.clock = clock;
        this.scheduler = new PoolScheduler<>(clock, Endpoint::open);
        this.config = config;
        configure(config, mode);
    }

    /** For a server that a route names by its URL. It may block if that is https. */
    public static Pool ofOne(URI server, Clock clock) {
        Pool pool = new Pool(
                new PoolConfig(
                        server.toString(),
                        List.of(server),
                        List.of(),
                        null,
                        PoolConfig.Timeouts.DEFAULT,
                        true,
                        QueueConfig.UNLIMITED,
                        PoolConfig.NO_HEARTBEAT,
                        BackendTls.DEFAULT,
                        Set.of(),
                        false),
                Mode.ENFORCE,
                new Succession(),
                clock);
        pool.place(List.of(new Endpoint.Place(server, null)));
        return pool;
    }

    synchronized void configure(PoolConfig next, Mode mode) {
        if (!next.tls().equals(config.tls())
                || (tls == null && next.endpoints().stream().anyMatch(PoolConfig::isHttps))) {
            tls = new ClientTls(next.tls());
            endpoints.forEach(endpoint -> endpoint.secureWith(tls));
        }
        config = next;
        scheduler.configure(next.queue(), mode);
        learn(learnt);
    }

    /** Brings the endpoints into line with the file and with what its names last resolved to. */
    public synchronized void follow(Discovery discovery) {
        place(config.endpoints().stream().flatMap(discovery::places).toList());
    }

    private void place(List<Endpoint.Place> places) {
        Map<Endpoint.Place, Endpoint> known = new HashMap<>();
        endpoints.forEach(endpoint -> known.put(endpoint.place, endpoint));
        // Two entries may lead to one server.
        Set<URI> seen = new HashSet<>();
        List<Endpoint> next = places.stream()
                .map(place -> known.computeIfAbsent(place, absent -> new Endpoint(absent, tls)))
                .filter(endpoint -> seen.add(endpoint.uri()))
                .toList();
        if (!next.equals(endpoints)) {
            tookVllmFields = takesVllmFields();
            endpoints = next;
            followDrains();
            gatherModels();
            doubtModels();
            scheduler.setEndpoints(
                    next, endpoint -> succession.occupancyOf(new Succession.Listing(name(), endpoint.uri())));
        }
    }

    synchronized void followDrains() {
        endpoints.forEach(endpoint -> endpoint.drained = succession.isDrained(endpoint.uri()));
    }

    /** While no endpoint has listed any, as when the pool is scaled to zero, it is known for those that it had. */
    synchronized void gatherModels() {
        modelsInDoubt = endpoints.stream().anyMatch(endpoint -> !endpoint.heard && endpoint.healthy());
        Map<String, ModelCard> all = new LinkedHashMap<>();
        endpoints.stream()
                .flatMap(endpoint -> endpoint.models.values().stream())
                .takeWhile(card -> all.size() < ModelLister.MAX_MODELS)
                .forEach(card -> all.putIfAbsent(card.id(), card));
        listedNow = all;
        if (!all.isEmpty()) {
            learn(all);
        }
    }

    /** Has the endpoints asked for their models again soon. */
    public void doubtModels() {
        modelsInDoubt = true;
    }

    public boolean modelsInDoubt() {
        return modelsInDoubt || models.isEmpty() || unheard();
    }

    /** A name that none lists may go to any, since many servers answer to all. One that lists none of the pool's is like the others. */
    public boolean has(Endpoint endpoint, String model) {
        Map<String, ModelCard> own = endpoint.models;
        if (own.containsKey(model) || own.containsKey(model + Pools.IMPLIED_TAG)) {
            return true;
        }
        ModelCard elsewhere = listedNow.getOrDefault(model, listedNow.get(model + Pools.IMPLIED_TAG));
        boolean unsaid = own.isEmpty()
                || (config.models().contains(model)
                        && config.models().stream()
                                .noneMatch(id -> own.containsKey(id) || own.containsKey(id + Pools.IMPLIED_TAG)));
        return elsewhere == null || (unsaid && !elsewhere.isAdapter());
    }

    /** Whether an endpoint that has the model works. */
    public boolean canServe(String model) {
        for (Endpoint endpoint : endpoints) {
            if (endpoint.works() && has(endpoint, model)) {
                return true;
            }
        }
        return false;
    }

    public @Nullable Endpoint marked(String mark) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.mark().equals(mark))
                .findFirst()
                .orElse(null);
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

    /** Whether no endpoint has yet answered, so that nothing is known of what kind of server they are. */
    public boolean unheard() {
        return endpoints.stream().noneMatch(endpoint -> endpoint.heard);
    }

    /** Whether an endpoint takes {@code cache_salt} and {@code continuous_usage_stats}. A new one is like the others. */
    public boolean takesVllmFields(Endpoint endpoint) {
        // In this order, since a listing sets heard last.
        return (!endpoint.heard && takesVllmFields()) || endpoint.takesVllmFields;
    }

    /** Whether neither the endpoint nor another has shown what kind of server it is. */
    public boolean isStranger(Endpoint endpoint) {
        return !endpoint.heard && !takesVllmFields(endpoint);
    }

    public boolean takesVllmFields() {
        return endpoints.stream().anyMatch(endpoint -> endpoint.takesVllmFields) || (tookVllmFields && unheard());
    }

    /** Whether each tenant has a prompt cache of its own here. */
    public boolean saltsCache() {
        return !config.shareCache() && takesVllmFields();
    }

    /** Whether no endpoint works. */
    public boolean isDown() {
        return endpoints.stream().noneMatch(Endpoint::works);
    }

    /** Takes note of how a call went. Any thread may call it, and it is cheap while all is well. */
    public void report(Endpoint endpoint, Endpoint.Result result) {
        switch (result) {
            case SERVED -> {
                if (!endpoint.health.spotless()) {
                    judge(endpoint, health -> health.served(isDown()));
                }
            }
            case FAILED -> judge(endpoint, health -> health.callFailed(maySpare(endpoint), clock.nanos()));
            case UNREACHABLE -> judge(endpoint, health -> health.unreachable(clock.nanos()));
        }
    }

    void observe(Endpoint endpoint, BackendLoad load, long askedAtNanos) {
        endpoint.scrape = new Endpoint.Scrape(load, askedAtNanos);
        scheduler.observe(endpoint, load, askedAtNanos);
    }

    void observe(Endpoint endpoint, BackendCache cache) {
        endpoint.cache = cache;
        scheduler.observe(endpoint, cache);
    }

    /** The mean over the endpoints in use that have a fresh value; NaN if none has. */
    double signal(PoolSignal.Kind kind) {
        long now = clock.nanos();
        boolean allInUse = isDown();
        double sum = 0;
        int known = 0;
        for (Endpoint endpoint : endpoints) {
            Endpoint.Scrape scrape = endpoint.scrape;
            BackendLoad load =
                    now - scrape.askedAtNanos() <= LOAD_KEEPS.toNanos() ? scrape.load() : BackendLoad.UNKNOWN;
            double value = switch (kind) {
                case WAITING -> load.waiting();
                case RUNNING -> load.running();
                case KV_USAGE -> load.kvUsage();
                case IN_FLIGHT -> scheduler.inFlight(endpoint);
            };
            if ((allInUse || endpoint.works()) && !Double.isNaN(value)) {
                sum += value;
                known++;
            }
        }
        return known == 0 ? Double.NaN : sum / known;
    }

    synchronized void judge(Endpoint endpoint, Consumer<Health> news) {
        boolean was = endpoint.healthy();
        news.accept(endpoint.health);
        if (endpoint.healthy() != was && endpoints.contains(endpoint)) {
            scheduler.setHealthy(endpoint, !was);
            // A server that has restarted has lost its adapters.
            doubtModels();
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
