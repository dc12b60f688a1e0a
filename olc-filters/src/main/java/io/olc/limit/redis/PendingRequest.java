package io.olc.limit.redis;

import io.olc.limit.Bounds;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.model.Unit;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call's question to Redis about counters of one shard. Guarded by the store's lock, but for {@link #deliver}. */
abstract class PendingRequest<T> {
    final List<SharedCounter> counters = new ArrayList<>(4);
    final List<Limit> limits = new ArrayList<>(4);
    final CompletableFuture<T> answer = new CompletableFuture<>();
    final Tokens reservation;
    long askedAtNanos;
    private @Nullable T decided;

    PendingRequest(Tokens reservation) {
        this.reservation = reservation;
    }

    final void add(SharedCounter counter, Limit limit) {
        counters.add(counter);
        limits.add(limit);
        counter.askedAbout(limit);
    }

    boolean takes() {
        return true;
    }

    /** What must be left of this limit. */
    final long needed(Limit limit) {
        return reservation.neededOf(limit.unit());
    }

    /** What is then taken from it. */
    final long amount(Limit limit) {
        return takes() ? reservation.in(limit.unit()) : 0;
    }

    /**
     * Acts on Redis's readings.
     *
     * @param late whether the call has been decided without them, so that whatever Redis took must go back
     */
    abstract T answered(List<Reading> readings, long nowMillis, boolean late);

    abstract T withoutRedis();

    final void writeTo(Batch batch) {
        batch.add(counters.size()).add(takes() ? 1 : 0);
        for (int i = 0; i < counters.size(); i++) {
            Limit limit = limits.get(i);
            batch.add(batch.indexOf(counters.get(i))).add(limit.shadow() ? 1 : 0);
            batch.add(limit.unit() == Unit.REQUESTS ? 0 : 1).add((double) limit.capacity());
            batch.add((double) needed(limit)).add((double) amount(limit));
            if (limit.kind() == Limit.Kind.QUOTA) {
                batch.add(Bounds.of(limit, reservation));
            }
        }
    }

    final List<Reading> read(ByteBuffer reply, long nowMillis) {
        List<Reading> readings = new ArrayList<>(counters.size());
        for (int i = 0; i < counters.size(); i++) {
            readings.add(counters.get(i).read(limits.get(i), reply, nowMillis));
        }
        return readings;
    }

    final boolean isDecided() {
        return decided != null;
    }

    final void decide(T outcome) {
        decided = outcome;
        counters.forEach(counter -> counter.askers--);
    }

    /** Runs the call's next step, so the lock must be free. */
    final void deliver() {
        answer.complete(decided);
    }
}
