package io.olc.pool.place;

import io.olc.model.Clock;
import io.olc.state.Durable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Which endpoints are drained, by URL. Replicas merge each other's orders, and the later one wins. Thread-safe. */
public final class DrainOrders implements Durable {
    /** @param atMillis later than that of the order which it replaces, whatever the clocks say */
    public record Order(boolean drained, long atMillis) {}

    private static final Comparator<Order> LATER =
            Comparator.comparingLong(Order::atMillis).thenComparing(Order::drained);

    /** Another server may come to have the address. */
    private static final Duration OUTLIVES_ENDPOINT = Duration.ofMinutes(1);

    /** So that a replica that was cut off does not bring back the order that was undone. */
    private static final Duration UNDOING_KEEPS = Duration.ofDays(1);

    private static final int MOST_UNDONE = 1_000;

    private final Map<String, Order> orders = new HashMap<>();
    private final Map<String, Long> absentSinceNanos = new HashMap<>();
    private final Clock clock;
    private volatile Map<String, Order> saved = Map.of();

    public DrainOrders(Clock clock) {
        this.clock = clock;
    }

    public synchronized void give(String url, boolean drained) {
        Order before = orders.get(url);
        orders.put(url, new Order(drained, Math.max(clock.epochMillis(), before == null ? 0 : before.atMillis + 1)));
    }

    public synchronized void merge(Map<String, Order> others) {
        others.forEach((url, order) ->
                orders.merge(url, order, (own, theirs) -> LATER.compare(theirs, own) > 0 ? theirs : own));
    }

    /** Undoes the orders of endpoints that have gone, and forgets old ones that were undone. */
    public synchronized void tidy(Set<String> present) {
        long now = clock.nanos();
        Set<String> absent =
                drained().stream().filter(url -> !present.contains(url)).collect(Collectors.toSet());
        absentSinceNanos.keySet().retainAll(absent);
        for (String url : absent) {
            if (now - absentSinceNanos.computeIfAbsent(url, first -> now) >= OUTLIVES_ENDPOINT.toNanos()) {
                give(url, false);
            }
        }
        long oldest = orders.values().stream()
                .filter(order -> !order.drained)
                .sorted(LATER.reversed())
                .skip(MOST_UNDONE)
                .mapToLong(Order::atMillis)
                .reduce(clock.epochMillis() - UNDOING_KEEPS.toMillis(), Math::max);
        orders.values().removeIf(order -> !order.drained && order.atMillis <= oldest);
    }

    public synchronized Map<String, Order> all() {
        return Map.copyOf(orders);
    }

    public synchronized Set<String> drained() {
        return orders.entrySet().stream()
                .filter(entry -> entry.getValue().drained)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    @Override
    public void readEntry(DataInput in) throws IOException {
        merge(Map.of(in.readUTF(), new Order(in.readBoolean(), in.readLong())));
    }

    /** They are few and seldom change, so any change has them all written. */
    @Override
    public boolean writeChanges(DataOutput out) {
        return saved.equals(all());
    }

    @Override
    public void writeAll(DataOutput out) throws IOException {
        saved = all();
        for (Map.Entry<String, Order> entry : saved.entrySet()) {
            out.writeUTF(entry.getKey());
            out.writeBoolean(entry.getValue().drained);
            out.writeLong(entry.getValue().atMillis);
        }
    }
}
