package io.olc.limit.local;

import io.olc.limit.Bounds;
import io.olc.limit.ClockWatch;
import io.olc.limit.Counter;
import io.olc.limit.Limit;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.SlidingWindow;
import io.olc.limit.Tokens;
import io.olc.model.Clock;
import io.olc.state.Durable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Limits for one process. One lock covers a whole decision, which makes it all or nothing. */
public final class LocalLimitStore implements LimitStore {
    private final Clock clock;
    private final Tallies tallies;

    public LocalLimitStore(Clock clock) {
        this(clock, WindowTally.WEIGHT * TallyTable.maxForHeap());
    }

    /** @param maxCounters past this, new {@code per} values share their tenant's spare counter */
    public LocalLimitStore(Clock clock, long maxCounters) {
        this.clock = clock;
        this.tallies = new Tallies(clock, maxCounters);
    }

    @Override
    public CompletableFuture<Result> take(List<Counter> counters, Tokens reservation) {
        int count = counters.size();
        Tally[] found = new Tally[count];
        boolean[] fits = new boolean[count];
        List<Reading> readings = new ArrayList<>(count);
        synchronized (tallies) {
            long now = clock.epochMillis();
            boolean enforcedFit = true;
            boolean allFit = true;
            for (int i = 0; i < count; i++) {
                Limit limit = counters.get(i).limit();
                found[i] = tallies.find(counters.get(i), now);
                fits[i] = found[i].admits(limit, reservation, now);
                enforcedFit &= fits[i] || limit.shadow();
                allFit &= fits[i];
            }
            LocalHold hold = enforcedFit ? new LocalHold(count, reservation, now) : null;
            for (int i = 0; i < count; i++) {
                Limit limit = counters.get(i).limit();
                if (hold != null && (allFit || !limit.shadow())) {
                    hold.take(limit, found[i]);
                }
                readings.add(found[i].read(limit, reservation.neededOf(limit.unit()), now, fits[i]));
            }
            return CompletableFuture.completedFuture(new Result(readings, hold));
        }
    }

    @Override
    public CompletableFuture<List<Reading>> peek(List<Counter> counters, Tokens reservation) {
        List<Reading> readings = new ArrayList<>(counters.size());
        for (Counter counter : counters) {
            synchronized (tallies) {
                long now = clock.epochMillis();
                Limit limit = counter.limit();
                readings.add(tallies.find(counter, now).peek(limit, reservation, now));
            }
        }
        return CompletableFuture.completedFuture(readings);
    }

    @Override
    public CompletableFuture<Reading> grant(Counter counter, long amount) {
        synchronized (tallies) {
            long now = clock.epochMillis();
            Tally tally = tallies.find(counter, now);
            tally.granted += amount;
            tallies.changed(tally);
            return CompletableFuture.completedFuture(tally.peek(counter.limit(), Tokens.NONE, now));
        }
    }

    /** Frees the memory of drained counters. Call it every few seconds, off the event loops. */
    public void sweep() {
        tallies.sweep();
    }

    public Durable state() {
        return tallies;
    }

    public ClockWatch clockWatch() {
        return tallies.clockWatch();
    }

    public int counters() {
        return tallies.size();
    }

    /** How often a value had to share a counter because there were too many. */
    public boolean crowded() {
        return tallies.crowded();
    }

    public long overflows() {
        return tallies.overflows();
    }

    private record Held(Limit limit, Tally tally, Bounds bounds, SlidingWindow.@Nullable Entry entry) {}

    private final class LocalHold implements Hold {
        private final List<Held> held;
        private Tokens charged;
        /** Null until a top-up says that the call is under way. */
        private @Nullable Tokens spent;

        private long chargedAtMillis;

        LocalHold(int counters, Tokens reservation, long nowMillis) {
            this.held = new ArrayList<>(counters);
            this.charged = reservation;
            this.chargedAtMillis = nowMillis;
        }

        void take(Limit limit, Tally tally) {
            tally.join();
            if (tally instanceof WindowTally session) {
                held.add(new Held(
                        limit,
                        tally,
                        Bounds.NONE,
                        session.window.take(limit, charged.in(limit.unit()), chargedAtMillis)));
                return;
            }
            Held one = new Held(limit, tally, Bounds.of(limit, charged), null);
            held.add(one);
            tally.change(charged.in(limit.unit()), chargedAtMillis);
            hold(one, charged, null);
            tallies.changed(tally);
        }

        @Override
        public CompletableFuture<List<Reading>> extend(Tokens used, Tokens reservation) {
            synchronized (tallies) {
                long now = clock.epochMillis();
                List<Reading> readings = new ArrayList<>(held.size());
                for (Held one : held) {
                    recharge(one, reservation.in(one.limit.unit()), now);
                    hold(one, reservation, used);
                    readings.add(one.tally.read(one.limit, 0, now, true));
                }
                chargedAtMillis = reservation.equals(charged) ? chargedAtMillis : now;
                charged = reservation;
                spent = used;
                return CompletableFuture.completedFuture(readings);
            }
        }

        @Override
        public void end(Tokens used, boolean counted) {
            synchronized (tallies) {
                long now = clock.epochMillis();
                for (Held one : held) {
                    boolean stays = counted && one.limit.kind() != Limit.Kind.CONCURRENCY;
                    recharge(one, stays ? used.in(one.limit.unit()) : 0, now);
                    one.tally.leave();
                }
            }
        }

        /** Replaces this call's charge with another, none of which is reserved. */
        private void recharge(Held one, long amount, long nowMillis) {
            if (one.tally instanceof WindowTally session && one.entry != null) {
                session.window.recharge(one.entry, one.limit, amount);
                return;
            }
            one.tally.drain(nowMillis);
            one.tally.change(amount - charged.in(one.limit.unit()), chargedAtMillis);
            if (one.limit.kind() == Limit.Kind.QUOTA) {
                one.tally.holdings().remove(one.bounds, charged.in(one.limit.unit()), amountOf(spent, one.limit));
            }
            tallies.changed(one.tally);
        }

        private static void hold(Held one, Tokens charged, @Nullable Tokens spent) {
            if (one.limit.kind() == Limit.Kind.QUOTA) {
                one.tally.holdings().add(one.bounds, charged.in(one.limit.unit()), amountOf(spent, one.limit));
            }
        }

        private static long amountOf(@Nullable Tokens tokens, Limit limit) {
            return tokens == null ? 0 : tokens.in(limit.unit());
        }
    }
}
