package io.olc.limit.redis;

import io.olc.limit.Bounds;
import io.olc.limit.Reading;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of {@code batch.lua}: what goes into it, and what its reply does. Guarded by the store's lock. */
final class Batch {
    /** How long Redis can say whether a batch ran: longer than an outage that a replica will outlive. */
    static final Duration RECEIPT_KEPT = Duration.ofDays(1);

    /**
     * Where a batch stands in its pipeline.
     *
     * @param follows the receipt of the batch before it, if that is unanswered
     */
    record Position(Pipeline pipeline, long number, int receipt, int follows) {
        static final int FIRST = -1;
    }

    /** A key in a batch. */
    static final class Entry {
        final SharedKey key;
        final Position place;
        /** In {@code KEYS}. */
        final int index;

        /** The same key in the last batch before this one. */
        @Nullable
        Entry earlier;

        boolean answered;

        Entry(SharedKey key, Position place, int index) {
            this.key = key;
            this.place = place;
            this.index = index;
            earlier = key.mark().newest;
        }

        void close() {
            answered = true;
            earlier = null;
            if (key.mark().newest == this) {
                key.mark().newest = null;
            }
        }
    }

    final Position place;
    final List<PendingRequest<?>> asks;
    final Duration timeout;
    final long sentAtNanos = System.nanoTime();
    int dueKeys;
    /** Whether its reply, or that to a question about it, is on its way. */
    boolean awaited = true;

    @Nullable
    ByteBuffer reply;

    private final List<Entry> entries = new ArrayList<>();
    private final List<SharedKey.Update> news = new ArrayList<>();
    private final long sentAtMillis;
    private final List<byte[]> sideKeys = new ArrayList<>();
    private final List<byte[]> args = new ArrayList<>();
    private final ByteArrayOutputStream numbers = new ByteArrayOutputStream(256);
    private final ByteBuffer scratch = ByteBuffer.allocate(Double.BYTES);

    Batch(Position place, List<PendingRequest<?>> asks, long sentAtMillis, Duration timeout) {
        this.place = place;
        this.asks = asks;
        this.sentAtMillis = sentAtMillis;
        this.timeout = timeout;
        asks.forEach(ask -> ask.counters.forEach(this::include));
    }

    void include(SharedKey key) {
        key.mark().due = false;
        Entry newest = key.mark().newest;
        if (newest == null || newest.place.number() != place.number() || newest.place.pipeline() != place.pipeline()) {
            // Lua counts from 1, and the receipts come first.
            Entry entry = new Entry(key, place, entries.size() + 2);
            entries.add(entry);
            key.mark().newest = entry;
        }
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Of a key that it includes, while it is being written. */
    int indexOf(SharedKey key) {
        return Objects.requireNonNull(key.mark().newest).index;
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
        byte[][] names = new byte[1 + entries.size() + sideKeys.size()][];
        names[0] = receipt;
        for (int i = 0; i < entries.size(); i++) {
            names[i + 1] = entries.get(i).key.name();
        }
        for (int i = 0; i < sideKeys.size(); i++) {
            names[names.length - 1 - i] = sideKeys.get(i);
        }
        return names;
    }

    /** Takes the keys' news. Call it once. */
    byte[][] arguments(byte[] replica) {
        add((double) sentAtMillis).add((double) timeout.toMillis());
        add((double) place.number()).add(place.receipt()).add(place.follows());
        add((double) RECEIPT_KEPT.toMillis()).add(entries.size()).add(asks.size());
        entries.forEach(entry -> news.add(entry.key.writeTo(this)));
        entries.forEach(this::addUnansweredTakes);
        add(0);
        asks.forEach(ask -> ask.writeTo(this));
        args.addAll(0, List.of(replica, numbers.toByteArray()));
        return args.toArray(byte[][]::new);
    }

    /** A lease states what this replica knows that it holds. Redis adds what it has granted since. */
    private void addUnansweredTakes(Entry entry) {
        if (!entry.key.leased()) {
            return;
        }
        for (Entry earlier = entry.earlier; earlier != null && !earlier.answered; earlier = earlier.earlier) {
            if (earlier.place.pipeline() == place.pipeline()) {
                add(entry.index).add(earlier.place.receipt()).add(earlier.index);
            }
        }
    }

    /** For {@code recall.lua}. */
    byte[] question() {
        return ByteBuffer.allocate(3 * Double.BYTES)
                .putDouble((double) place.number())
                .putDouble(place.receipt())
                .putDouble((double) (sentAtMillis + timeout.toMillis()))
                .array();
    }

    /** By Redis's clock. */
    long answeredAtMillis() {
        return (long) Objects.requireNonNull(reply).getDouble(0);
    }

    boolean ran() {
        return Objects.requireNonNull(reply).getDouble(Double.BYTES) == 1;
    }

    /** Redis knows of no run of it. Its keys get their news back, unless its receipt may just have expired. */
    void takeBack(ShardBatchers batchers) {
        boolean receiptGone = System.nanoTime() - sentAtNanos > RECEIPT_KEPT.toNanos();
        news.forEach(receiptGone ? SharedKey.Update::forgotten : SharedKey.Update::notApplied);
        for (Entry entry : entries) {
            entry.close();
            batchers.tell(entry.key);
        }
    }

    /** Adds the calls that it decides to the list. */
    void applied(List<PendingRequest<?>> decided) {
        long nowMillis = answeredAtMillis();
        ByteBuffer rest = Objects.requireNonNull(reply).position(2 * Double.BYTES);
        List<List<Reading>> readings = new ArrayList<>(asks.size());
        asks.forEach(ask -> readings.add(ask.read(rest, nowMillis)));
        entries.forEach(Entry::close);
        news.forEach(each -> each.applied(rest, nowMillis));
        for (int i = 0; i < asks.size(); i++) {
            answer(asks.get(i), readings.get(i), nowMillis, decided);
        }
    }

    private static <T> void answer(
            PendingRequest<T> ask, List<Reading> readings, long nowMillis, List<PendingRequest<?>> decided) {
        boolean late = ask.isDecided();
        T outcome = ask.answered(readings, nowMillis, late);
        if (!late) {
            ask.decide(outcome);
            decided.add(ask);
        }
    }
}
