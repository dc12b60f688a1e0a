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
    private final LocalCounters states;

    public LocalLimitStore(Clock clock) {
        this(clock, WindowCounter.WEIGHT * CounterTable.maxForHeap());
    }

    /** @param maxCounters past this, new {@code per} values share their tenant's spare counter */
    public LocalLimitStore(Clock clock, long maxCounters) {
        this.clock = clock;
        this.states = new LocalCounters(clock, maxCounters);
    }

    @Override
    public CompletableFuture<Result> take(List<Counter> counters, Tokens reservation) {
        int count = counters.size();
        CounterState[] found = new CounterState[count];
        boolean[] fits = new boolean[count];
        List<Reading> readings = new ArrayList<>(count);
        synchronized (states) {
            long now = clock.epochMillis();
            boolean enforcedFit = true;
            boolean allFit = true;
            for (int i = 0; i < count; i++) {
                Limit limit = counters.get(i).limit();
                found[i] = states.find(counters.get(i), now);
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
            synchronized (states) {
                long now = clock.epochMillis();
                Limit limit = counter.limit();
                readings.add(states.find(counter, now).peek(limit, reservation, now));
            }
        }
        return CompletableFuture.completedFuture(readings);
    }

    @Override
    public CompletableFuture<Reading> grant(Counter counter, long amount) {
        synchronized (states) {
            long now = clock.epochMillis();
            CounterState state = states.find(counter, now);
            state.granted += amount;
            states.changed(state);
            return CompletableFuture.completedFuture(state.peek(counter.limit(), Tokens.NONE, now));
        }
    }

    /** Frees the memory of drained counters. Call it every few seconds, off the event loops. */
    public void sweep() {
        states.sweep();
    }

    public Durable state() {
        return states;
    }

    public ClockWatch clockWatch() {
        return states.clockWatch();
    }

    public int counters() {
        return states.size();
    }

    /** How often a value had to share a counter because there were too many. */
    public boolean crowded() {
        return states.crowded();
    }

    public long overflows() {
        return states.overflows();
    }

    private record Held(Limit limit, CounterState state, Bounds bounds, SlidingWindow.@Nullable Entry entry) {}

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

        void take(Limit limit, CounterState state) {
            state.join();
            if (state instanceof WindowCounter session) {
                held.add(new Held(
                        limit,
                        state,
                        Bounds.NONE,
                        session.window.take(limit, charged.in(limit.unit()), chargedAtMillis)));
                return;
            }
            Held one = new Held(limit, state, Bounds.of(limit, charged), null);
            held.add(one);
            state.change(charged.in(limit.unit()), chargedAtMillis);
            hold(one, charged, null);
            states.changed(state);
        }

        @Override
        public CompletableFuture<List<Reading>> extend(Tokens used, Tokens reservation) {
            synchronized (states) {
                long now = clock.epochMillis();
                List<Reading> readings = new ArrayList<>(held.size());
                for (Held one : held) {
                    recharge(one, reservation.in(one.limit.unit()), now);
                    hold(one, reservation, used);
                    readings.add(one.state.read(one.limit, 0, now, true));
                }
                chargedAtMillis = reservation.equals(charged) ? chargedAtMillis : now;
                charged = reservation;
                spent = used;
                return CompletableFuture.completedFuture(readings);
            }
        }

        @Override
        public void end(Tokens used, boolean counted) {
            synchronized (states) {
                long now = clock.epochMillis();
                for (Held one : held) {
                    boolean stays = counted && one.limit.kind() != Limit.Kind.CONCURRENCY;
                    recharge(one, stays ? used.in(one.limit.unit()) : 0, now);
                    one.state.leave();
                }
            }
        }

        /** Replaces this call's charge with another, none of which is reserved. */
        private void recharge(Held one, long amount, long nowMillis) {
            if (one.state instanceof WindowCounter session && one.entry != null) {
                session.window.recharge(one.entry, one.limit, amount);
                return;
            }
            one.state.drain(nowMillis);
            one.state.change(amount - charged.in(one.limit.unit()), chargedAtMillis);
            if (one.limit.kind() == Limit.Kind.QUOTA) {
                one.state.reservations().remove(one.bounds, charged.in(one.limit.unit()), amountOf(spent, one.limit));
            }
            states.changed(one.state);
        }

        private static void hold(Held one, Tokens charged, @Nullable Tokens spent) {
            if (one.limit.kind() == Limit.Kind.QUOTA) {
                one.state.reservations().add(one.bounds, charged.in(one.limit.unit()), amountOf(spent, one.limit));
            }
        }

        private static long amountOf(@Nullable Tokens tokens, Limit limit) {
            return tokens == null ? 0 : tokens.in(limit.unit());
        }
    }
}
