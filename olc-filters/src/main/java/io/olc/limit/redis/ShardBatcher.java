package io.olc.limit.redis;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The way to the keys that one script can reach together. What piles up behind a batch makes the next, which leaves when
 * the reply comes. If Redis is slow it leaves sooner, so that a call has nearly all of the timeout for its own round trip.
 */
final class ShardBatcher {
    private static final int MAX_CALLS = 200;

    /** In all unanswered batches together, so that a backlog reaches Redis only as fast as Redis works it off. */
    private static final int MAX_DUE_KEYS = 1000;

    /**
     * A batch costs both sides as much as several calls in it do. So a batcher that gets over two calls in this time sends
     * only once in it; a quieter one never waits.
     */
    private static final long PACE_NANOS = 1_000_000;

    private final ShardBatchers batchers;
    private final byte[] receipt;
    private final Deque<PendingRequest<?>> asks = new ArrayDeque<>();
    private final Deque<SharedKey> due = new ArrayDeque<>();
    private final Pipeline pipeline = new Pipeline();
    /** The longest that a call waits for the reply to an earlier batch. */
    private final long gapNanos;
    /** A step is scheduled. */
    private boolean busy;
    /** Only the loop touches it. */
    private @Nullable Future<?> timer;
    /** Redis has kept the waiting calls for longer than the gap: the pipeline was full, or it turned a batch away. */
    private boolean backlogged;

    private boolean recallDue;
    private boolean lastWasLate;
    private long sentAtNanos = System.nanoTime();
    private long askedAtNanos = sentAtNanos;
    private double meanGapNanos = 10 * PACE_NANOS;
    private long clockBehindMillis;

    ShardBatcher(ShardBatchers batchers, int tag) {
        this.batchers = batchers;
        this.receipt = Keys.of(tag, "receipt:" + batchers.link.replica());
        this.gapNanos = batchers.timeout.toNanos() / Pipeline.DEPTH;
    }

    // The caller holds the lock for each method that is not private.

    boolean open() {
        return !inDoubt() && batchers.link.available(receipt);
    }

    boolean idle() {
        return pipeline.isEmpty() && due.isEmpty() && asks.isEmpty();
    }

    /** Asks Redis if the batcher is open, and else answers at once. */
    <T> CompletableFuture<T> askOrDecide(PendingRequest<T> ask) {
        if (!open()) {
            return CompletableFuture.completedFuture(ask.withoutRedis());
        }
        ask(ask);
        return ask.answer;
    }

    void ask(PendingRequest<?> ask) {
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
        return pipeline.inDoubt();
    }

    void retry() {
        if (!idle() && batchers.link.available(receipt)) {
            recallDue = inDoubt();
            wake();
        }
    }

    private void wake() {
        if (!busy && !idle()) {
            busy = true;
            batchers.link.loop().execute(() -> step(decided -> {}));
        }
    }

    /** Makes a change under the lock and chooses what to send next; then sends it, and lets decided calls go on. */
    private void step(Consumer<List<PendingRequest<?>>> change) {
        List<PendingRequest<?>> decided = new ArrayList<>();
        Runnable send;
        synchronized (batchers.lock) {
            busy = true;
            change.accept(decided);
            send = open() ? nextBatch() : recover(decided);
            long pause = open() ? pauseNanos() : 0;
            // While a reply is about to come, new calls need not wake the loop.
            busy = open() && (pause > 0 || !asks.isEmpty() || !due.isEmpty());
            if (timer != null) {
                timer.cancel(false);
            }
            timer = busy ? batchers.link.loop().schedule(() -> step(none -> {}), pause, TimeUnit.NANOSECONDS) : null;
        }
        if (send != null) {
            send.run();
        }
        decided.forEach(PendingRequest::deliver);
    }

    /** How long the next batch must wait, unless a reply comes first. */
    private long pauseNanos() {
        if (pipeline.isFull() || (asks.isEmpty() && pipeline.dueKeys() >= MAX_DUE_KEYS)) {
            return gapNanos;
        }
        if (asks.size() >= MAX_CALLS) {
            return 0;
        }
        long pace = meanGapNanos < PACE_NANOS / 2.0 ? PACE_NANOS : 0;
        return Math.max(0, sentAtNanos + (pipeline.isEmpty() ? pace : gapNanos) - System.nanoTime());
    }

    private @Nullable Runnable nextBatch() {
        backlogged = !asks.isEmpty() && (backlogged || pipeline.isFull());
        if ((asks.isEmpty() && due.isEmpty()) || pauseNanos() > 0) {
            return null;
        }
        Batch batch = gather();
        if (batch.isEmpty()) {
            return null;
        }
        pipeline.add(batch);
        sentAtNanos = batch.sentAtNanos;
        byte[][] arguments = batch.arguments(batchers.replica);
        byte[][] keys = batch.keyNames(receipt);
        return () -> batchers.link
                .run(batchers.batchScript, keys, arguments, batch.timeout)
                .subscribe(
                        reply -> step(done -> onReply(batch, reply, done)), error -> step(done -> onLoss(batch, done)));
    }

    private Duration timeLeft(PendingRequest<?> oldest) {
        // Time that Redis has kept a call waiting counts; time that this process did, as in a pause, does not.
        long waited = Math.min(System.nanoTime() - oldest.askedAtNanos, backlogged ? Long.MAX_VALUE : gapNanos);
        return waited < batchers.timeout.toNanos()
                ? batchers.timeout.minusNanos(waited)
                : batchers.timeout.dividedBy(4);
    }

    private Batch gather() {
        Duration left = asks.isEmpty() ? batchers.timeout : timeLeft(asks.element());
        List<PendingRequest<?>> calls = new ArrayList<>(Math.min(asks.size(), MAX_CALLS));
        while (!asks.isEmpty() && calls.size() < MAX_CALLS) {
            calls.add(asks.poll());
        }
        backlogged &= !asks.isEmpty();
        Batch batch = new Batch(pipeline.nextPlace(), calls, batchers.clock.epochMillis() + clockBehindMillis, left);
        while (pipeline.dueKeys() + batch.dueKeys < MAX_DUE_KEYS && !due.isEmpty()) {
            SharedKey key = due.poll();
            if (!key.mark().due) {
                continue;
            }
            if (batchers.of(key.tag()) == this) {
                batch.include(key);
                batch.dueKeys++;
            } else {
                // It came here before Redis was known to be a Cluster.
                key.mark().due = false;
                batchers.tell(key);
            }
        }
        return batch;
    }

    private void onReply(Batch answered, byte[] reply, List<PendingRequest<?>> decided) {
        boolean recalled = inDoubt();
        List<PendingRequest<?>> turnedAway = new ArrayList<>(0);
        boolean late = lastWasLate;
        for (Batch batch : pipeline.answered(answered, reply)) {
            clockBehindMillis = recalled ? 0 : Math.max(0, batch.answeredAtMillis() - batchers.clock.epochMillis());
            lastWasLate = !batch.ran();
            if (batch.ran()) {
                batch.applied(decided);
            } else {
                batch.takeBack(batchers);
                turnedAway.addAll(batch.asks);
            }
        }
        if (late || recalled) {
            giveUp(turnedAway, decided);
            return;
        }
        for (int i = turnedAway.size() - 1; i >= 0; i--) {
            asks.addFirst(turnedAway.get(i));
            backlogged = true;
        }
    }

    private void onLoss(Batch batch, List<PendingRequest<?>> decided) {
        giveUp(pipeline.lost(batch), decided);
    }

    private Runnable recover(List<PendingRequest<?>> decided) {
        giveUp(asks, decided);
        asks.clear();
        backlogged = false;
        List<Batch> lost = recallDue ? pipeline.toRecall() : List.of();
        recallDue = false;
        return () -> lost.forEach(this::recall);
    }

    private void recall(Batch batch) {
        batchers.link
                .run(batchers.recallScript, new byte[][] {receipt}, new byte[][] {batch.question()}, batchers.timeout)
                .filter(reply -> reply.length > 0)
                .onErrorComplete()
                .singleOptional()
                .subscribe(reply -> step(done ->
                        reply.ifPresentOrElse(known -> onReply(batch, known, done), () -> onLoss(batch, done))));
    }

    private static void giveUp(Iterable<PendingRequest<?>> calls, List<PendingRequest<?>> decided) {
        for (PendingRequest<?> ask : calls) {
            if (!ask.isDecided()) {
                decideAlone(ask);
                decided.add(ask);
            }
        }
    }

    private static <T> void decideAlone(PendingRequest<T> ask) {
        ask.decide(ask.withoutRedis());
    }
}
