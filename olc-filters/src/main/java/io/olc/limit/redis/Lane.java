package io.olc.limit.redis;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The way to the keys that one script can reach together. One batch is on its way at a time, so what piles up behind it
 * makes the next, and one receipt is enough to learn what became of a batch whose reply was lost. Nothing is sent again
 * until that is known, so nothing is applied twice.
 */
final class Lane {
    private static final int MAX_CALLS = 200;
    private static final int MAX_DUE_KEYS = 1000;

    /**
     * A batch costs both sides as much as several calls in it do. So a lane that gets over two calls in this time sends
     * only once in it; a quieter one never waits.
     */
    private static final long PACE_NANOS = 1_000_000;

    private final Lanes lanes;
    private final byte[] receipt;
    private final Deque<Ask<?>> asks = new ArrayDeque<>();
    private final Deque<SharedKey> due = new ArrayDeque<>();
    private @Nullable Batch unanswered;
    private boolean inDoubt;
    /** A send is scheduled, or a script is running. */
    private boolean busy;

    private boolean recallDue;
    private boolean lastWasLate;
    private long batches;
    private long lastTripNanos;
    private long sentAtNanos = System.nanoTime();
    private long askedAtNanos = sentAtNanos;
    private double meanGapNanos = 10 * PACE_NANOS;
    private long clockBehindMillis;

    Lane(Lanes lanes, int tag) {
        this.lanes = lanes;
        this.receipt = Keys.of(tag, "receipt:" + lanes.link.replica());
    }

    // The caller holds the lock for each method that is not private.

    boolean open() {
        return !inDoubt && lanes.link.available(receipt);
    }

    boolean idle() {
        return unanswered == null && due.isEmpty() && asks.isEmpty();
    }

    /** Asks Redis if the lane is open, and else answers at once. */
    <T> CompletableFuture<T> askOrDecide(Ask<T> ask) {
        if (!open()) {
            return CompletableFuture.completedFuture(ask.withoutRedis());
        }
        ask(ask);
        return ask.answer;
    }

    void ask(Ask<?> ask) {
        ask.askedAtNanos = System.nanoTime();
        meanGapNanos += ((double) Math.min(ask.askedAtNanos - askedAtNanos, 10 * PACE_NANOS) - meanGapNanos) / 32;
        askedAtNanos = ask.askedAtNanos;
        ask.counters.forEach(counter -> counter.askers++);
        asks.add(ask);
        wake();
    }

    void tell(SharedKey key) {
        if (!key.mark().due) {
            key.mark().due = true;
            due.add(key);
        }
        if (open()) {
            wake();
        }
    }

    boolean inDoubt() {
        return inDoubt;
    }

    void retry() {
        if (!idle() && lanes.link.available(receipt)) {
            recallDue = inDoubt;
            wake();
        }
    }

    private void wake() {
        if (!busy && !idle()) {
            busy = true;
            lanes.link.loop().execute(() -> step(decided -> {}));
        }
    }

    /** Makes a change under the lock and chooses what to send next; then sends it, and lets decided calls go on. */
    private void step(Consumer<List<Ask<?>>> change) {
        List<Ask<?>> decided = new ArrayList<>();
        Runnable send;
        synchronized (lanes.lock) {
            busy = true;
            change.accept(decided);
            send = next(decided);
            busy = send != null;
        }
        if (send != null) {
            send.run();
        }
        decided.forEach(Ask::deliver);
    }

    private @Nullable Runnable next(List<Ask<?>> decided) {
        if (!open()) {
            giveUp(asks, decided);
            asks.clear();
            Batch doubted = unanswered;
            boolean recalls = recallDue;
            recallDue = false;
            return doubted != null && recalls ? () -> recall(doubted) : null;
        }
        long early = sentAtNanos + PACE_NANOS - System.nanoTime();
        if (early > 0 && meanGapNanos < PACE_NANOS / 2.0 && asks.size() < MAX_CALLS) {
            return () -> lanes.link.loop().schedule(() -> step(none -> {}), early, TimeUnit.NANOSECONDS);
        }
        Batch batch = gather();
        if (batch.keys.isEmpty()) {
            return null;
        }
        unanswered = batch;
        sentAtNanos = batch.sentAtNanos;
        byte[][] arguments = batch.arguments(lanes.replica);
        byte[][] keys = batch.keyNames(receipt);
        return () -> lanes.link
                .run(lanes.batchScript, keys, arguments, batch.timeout)
                .subscribe(
                        reply -> step(done -> onReply(batch, reply, done)), error -> step(done -> onLoss(batch, done)));
    }

    private Batch gather() {
        List<Ask<?>> calls = new ArrayList<>(Math.min(asks.size(), MAX_CALLS));
        while (!asks.isEmpty() && calls.size() < MAX_CALLS) {
            calls.add(asks.poll());
        }
        // Time that a call has spent behind a slow batch counts; time that this process kept it waiting does not.
        long waited = calls.isEmpty() ? 0 : Math.min(lastTripNanos, System.nanoTime() - calls.get(0).askedAtNanos);
        long timeout = lanes.timeout.toNanos();
        Duration left = Duration.ofNanos(Math.max(timeout - waited, timeout / 4));
        Batch batch = new Batch(++batches, calls, lanes.clock.epochMillis() + clockBehindMillis, left);
        for (int i = 0; i < MAX_DUE_KEYS && !due.isEmpty(); i++) {
            SharedKey key = due.poll();
            if (!key.mark().due) {
                continue;
            }
            if (lanes.of(key.tag()) == this) {
                batch.include(key);
            } else {
                // It came here before Redis was known to be a Cluster.
                key.mark().due = false;
                lanes.tell(key);
            }
        }
        return batch;
    }

    private void onReply(Batch batch, byte[] bytes, List<Ask<?>> decided) {
        ByteBuffer reply = ByteBuffer.wrap(bytes);
        long now = (long) reply.getDouble();
        boolean recalled = inDoubt;
        boolean ran = reply.getDouble() == 1;
        unanswered = null;
        inDoubt = false;
        lastTripNanos = recalled ? 0 : System.nanoTime() - batch.sentAtNanos;
        clockBehindMillis = recalled ? 0 : Math.max(0, now - lanes.clock.epochMillis());
        if (ran) {
            batch.applied(reply, now, decided);
        } else {
            takeBack(batch, recalled);
            if (lastWasLate || recalled) {
                giveUp(batch.asks, decided);
            } else {
                for (int i = batch.asks.size() - 1; i >= 0; i--) {
                    asks.addFirst(batch.asks.get(i));
                }
            }
        }
        lastWasLate = !ran;
    }

    private void takeBack(Batch batch, boolean recalled) {
        boolean receiptGone = recalled && System.nanoTime() - batch.sentAtNanos > Batch.RECEIPT_KEPT.toNanos();
        for (SharedKey key : batch.keys) {
            key.mark().index = 0;
            if (receiptGone) {
                key.forgotten();
            } else {
                key.notApplied();
            }
            lanes.tell(key);
        }
    }

    private void onLoss(Batch batch, List<Ask<?>> decided) {
        inDoubt = true;
        giveUp(batch.asks, decided);
    }

    private void recall(Batch batch) {
        lanes.link
                .run(lanes.recallScript, new byte[][] {receipt}, new byte[][] {batch.question()}, lanes.timeout)
                .filter(reply -> reply.length > 0)
                .onErrorComplete()
                .singleOptional()
                .subscribe(reply -> step(done -> reply.ifPresent(known -> onReply(batch, known, done))));
    }

    private static void giveUp(Iterable<Ask<?>> calls, List<Ask<?>> decided) {
        for (Ask<?> ask : calls) {
            if (!ask.isDecided()) {
                decideAlone(ask);
                decided.add(ask);
            }
        }
    }

    private static <T> void decideAlone(Ask<T> ask) {
        ask.decide(ask.withoutRedis());
    }
}
