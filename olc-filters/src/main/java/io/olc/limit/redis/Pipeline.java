package io.olc.limit.redis;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * A batcher's unanswered batches, oldest first. Redis runs one only if the one before it ran, and keeps a receipt of each,
 * which tells what became of it if its reply is lost. Nothing is sent again until that is known, so nothing is applied
 * twice. Guarded by the store's lock.
 */
final class Pipeline {
    /** One for each bit of {@link #receiptsInUse}. */
    static final int DEPTH = Long.SIZE;

    private final Deque<Batch> batches = new ArrayDeque<>(2);
    private long receiptsInUse;
    private long sent;
    private int dueKeys;
    private boolean inDoubt;

    boolean isEmpty() {
        return batches.isEmpty();
    }

    boolean isFull() {
        return batches.size() == DEPTH;
    }

    /** From the loss of a reply until every batch is accounted for. */
    boolean inDoubt() {
        return inDoubt;
    }

    /** How many keys are on their way for their own news, and not for a call. */
    int dueKeys() {
        return dueKeys;
    }

    /** It takes the lowest free receipt, so Redis keeps only as many as were ever on their way together. */
    Batch.Position nextPlace() {
        Batch last = batches.peekLast();
        int receipt = Long.numberOfTrailingZeros(~receiptsInUse);
        return new Batch.Position(this, sent + 1, receipt, last == null ? Batch.Position.FIRST : last.place.receipt());
    }

    void add(Batch batch) {
        batches.add(batch);
        sent++;
        receiptsInUse |= 1L << batch.place.receipt();
        dueKeys += batch.dueKeys;
    }

    /** Returns the batches whose turn has now come. A script that had to be sent again can answer out of order. */
    List<Batch> answered(Batch batch, byte[] reply) {
        if (batch.reply == null) {
            batch.reply = ByteBuffer.wrap(reply);
        }
        List<Batch> ready = new ArrayList<>(1);
        ByteBuffer refusal = null;
        while (!batches.isEmpty() && (batches.element().reply != null || refusal != null)) {
            Batch oldest = batches.remove();
            if (oldest.reply == null) {
                // One before it will never run, so neither will this.
                oldest.reply = refusal;
            } else if (!oldest.ran()) {
                refusal = oldest.reply;
            }
            receiptsInUse &= ~(1L << oldest.place.receipt());
            dueKeys -= oldest.dueKeys;
            ready.add(oldest);
        }
        inDoubt &= !batches.isEmpty();
        return ready;
    }

    /** Returns the calls that can no longer count on an answer in time. */
    List<PendingRequest<?>> lost(Batch batch) {
        if (batch.reply != null) {
            return List.of();
        }
        batch.awaited = false;
        inDoubt = true;
        return batches.stream().flatMap(each -> each.asks.stream()).toList();
    }

    /** The batches to ask Redis about. Each is awaited from now on. */
    List<Batch> toRecall() {
        List<Batch> lost = batches.stream()
                .filter(batch -> !batch.awaited && batch.reply == null)
                .toList();
        lost.forEach(batch -> batch.awaited = true);
        return lost;
    }
}
