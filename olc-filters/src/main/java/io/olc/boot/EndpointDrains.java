package io.olc.boot;

import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.fleet.Peers;
import io.olc.pool.place.DrainOrders;
import io.olc.redis.Board;
import io.olc.redis.RedisLink;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes endpoints out of use at every replica, and tells when they are empty. */
public final class EndpointDrains {
    /**
     * @param calls that are still at the endpoint, of the replicas that have the order
     * @param awaitedReplicas those that have not yet said that they have it
     * @param redisAway whether the other replicas cannot be told
     */
    public record Status(String endpoint, boolean drained, int calls, int awaitedReplicas, boolean redisAway) {}

    /** @param calls at each drained endpoint, counted after these orders took effect */
    record Notice(Map<String, DrainOrders.Order> orders, Map<String, Integer> calls) {}

    private record Exchange(Notice posted, Collection<Notice> others) {}

    private static final Logger log = LoggerFactory.getLogger(EndpointDrains.class);
    private static final Duration EVERY = Duration.ofMillis(500);

    private final LiveConfig config;
    private final DrainOrders orders;
    private final @Nullable RedisLink link;
    private final @Nullable Board<Notice> board;
    private final @Nullable StoredDrainOrders stored;
    /** Null while Redis is away. */
    private volatile @Nullable Exchange last;

    private Set<String> applied = Set.of();

    EndpointDrains(LiveConfig config, Stores stores) {
        this.config = config;
        orders = stores.drainOrders();
        RedisStores sharing = stores.sharing();
        link = sharing == null ? null : sharing.link();
        board = link == null ? null : new Board<>(link, "drains", Notice.class);
        stored = link == null ? null : new StoredDrainOrders(orders, link);
    }

    void start(BackgroundTasks tasks) {
        // Before any call, so that a new replica sends none to a drained endpoint.
        exchange();
        tasks.every(EVERY, "drains", this::exchange);
    }

    /** The URLs of all pools' endpoints. */
    public Set<String> endpoints() {
        return config.get().pools().withDraining().values().stream()
                .flatMap(pool -> pool.endpoints().stream())
                .map(Endpoint::toString)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    public Set<String> drained() {
        return orders.drained();
    }

    public void order(String url, boolean drained) {
        orders.give(url, drained);
        apply();
    }

    public Status status(String url) {
        Notice own = apply();
        DrainOrders.Order order = own.orders.get(url);
        boolean drained = order != null && order.drained();
        int calls = own.calls.getOrDefault(url, 0);
        Exchange heard = last;
        if (link == null || heard == null) {
            return new Status(url, drained, calls, 0, link != null);
        }
        // Until the order is posted, a replica may join unseen and not learn of it.
        int awaited = Objects.equals(heard.posted.orders.get(url), order) ? 0 : 1;
        awaited += Math.max(0, link.replicas() - 1 - heard.others.size());
        for (Notice notice : heard.others) {
            awaited += Objects.equals(notice.orders.get(url), order) ? 0 : 1;
            calls += notice.calls.getOrDefault(url, 0);
        }
        return new Status(url, drained, calls, awaited, false);
    }

    private void exchange() {
        orders.tidy(endpoints());
        Notice own = apply();
        if (board != null && link != null && stored != null) {
            // First, so that an order is stored by the time it is confirmed.
            stored.sync();
            Map<String, Notice> heard =
                    board.exchange(own, Peers.lifetime(link.replicas())).block();
            if (heard != null) {
                heard.values().forEach(notice -> orders.merge(notice.orders));
            }
            apply();
            last = heard == null ? null : new Exchange(own, heard.values());
        }
    }

    private synchronized Notice apply() {
        Map<String, DrainOrders.Order> all = orders.all();
        Set<String> drained = all.entrySet().stream()
                .filter(entry -> entry.getValue().drained())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        if (!drained.equals(applied)) {
            applied = drained;
            config.get().pools().drain(drained);
            log.info("Drained endpoints: {}", drained.isEmpty() ? "none" : drained);
        }
        Map<String, Integer> calls = new HashMap<>();
        for (Pool pool : config.get().pools().withDraining().values()) {
            pool.endpoints().stream()
                    .filter(Endpoint::drained)
                    .forEach(endpoint ->
                            calls.merge(endpoint.toString(), pool.scheduler().inFlight(endpoint), Integer::sum));
        }
        return new Notice(all, calls);
    }
}
