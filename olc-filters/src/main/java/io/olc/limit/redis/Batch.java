package io.olc.limit.redis;

import io.olc.limit.Bounds;
import io.olc.limit.Reading;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One run of {@code batch.lua}: what goes into it, and what its reply does. Guarded by the store's lock. */
final class Batch {
    /** How long Redis can say whether a batch ran. */
    static final Duration RECEIPT_KEPT = Duration.ofMinutes(5);

    final long number;
    final List<Ask<?>> asks;
    final List<SharedKey> keys = new ArrayList<>();
    final Duration timeout;
    final long sentAtNanos = System.nanoTime();
    private final long sentAtMillis;
    private final List<byte[]> sideKeys = new ArrayList<>();
    private final List<byte[]> args = new ArrayList<>();
    private final ByteArrayOutputStream numbers = new ByteArrayOutputStream(256);
    private final ByteBuffer scratch = ByteBuffer.allocate(Double.BYTES);

    Batch(long number, List<Ask<?>> asks, long sentAtMillis, Duration timeout) {
        this.number = number;
        this.asks = asks;
        this.sentAtMillis = sentAtMillis;
        this.timeout = timeout;
        asks.forEach(ask -> ask.counters.forEach(this::include));
    }

    void include(SharedKey key) {
        key.mark().due = false;
        if (key.mark().index == 0) {
            keys.add(key);
            // Lua counts from 1, and the receipt comes first.
            key.mark().index = keys.size() + 1;
        }
    }

    long sentAtMillis() {
        return sentAtMillis;
    }

    Batch add(double number) {
        numbers.writeBytes(scratch.putDouble(0, number).array());
        return this;
    }

    Batch add(Bounds bounds) {
        return add((double) bounds.total()).add((double) bounds.unreserved()).add((double) bounds.largestChoice());
    }

    /** A second key that a kind keeps beside its own. */
    Batch addKey(byte[] name) {
        sideKeys.add(name);
        return this;
    }

    Batch addText(byte[] text) {
        args.add(text);
        return this;
    }

    /** Call it after {@link #arguments}. */
    byte[][] keyNames(byte[] receipt) {
        byte[][] names = new byte[1 + keys.size() + sideKeys.size()][];
        names[0] = receipt;
        for (int i = 0; i < keys.size(); i++) {
            names[i + 1] = keys.get(i).name();
        }
        for (int i = 0; i < sideKeys.size(); i++) {
            names[names.length - 1 - i] = sideKeys.get(i);
        }
        return names;
    }

    /** Takes the keys' news. Call it once. */
    byte[][] arguments(byte[] replica) {
        add((double) sentAtMillis).add((double) timeout.toMillis()).add((double) number);
        add((double) RECEIPT_KEPT.toMillis()).add(keys.size()).add(asks.size());
        keys.forEach(key -> key.writeTo(this));
        asks.forEach(ask -> ask.writeTo(this));
        args.addAll(0, List.of(replica, numbers.toByteArray()));
        return args.toArray(byte[][]::new);
    }

    /** For {@code recall.lua}. */
    byte[] question() {
        return ByteBuffer.allocate(2 * Double.BYTES)
                .putDouble((double) number)
                .putDouble((double) (sentAtMillis + timeout.toMillis()))
                .array();
    }

    /** Adds the calls that it decides to the list. */
    void applied(ByteBuffer reply, long nowMillis, List<Ask<?>> decided) {
        List<List<Reading>> readings = new ArrayList<>(asks.size());
        asks.forEach(ask -> readings.add(ask.read(reply, nowMillis)));
        for (SharedKey key : keys) {
            key.mark().index = 0;
            key.applied(reply, nowMillis);
        }
        for (int i = 0; i < asks.size(); i++) {
            answer(asks.get(i), readings.get(i), nowMillis, decided);
        }
    }

    private static <T> void answer(Ask<T> ask, List<Reading> readings, long nowMillis, List<Ask<?>> decided) {
        boolean late = ask.isDecided();
        T outcome = ask.answered(readings, nowMillis, late);
        if (!late) {
            ask.decide(outcome);
            decided.add(ask);
        }
    }
}
