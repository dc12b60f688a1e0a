package io.olc.limit.redis;

import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.SlidingWindow;
import io.olc.limit.Tokens;
import io.olc.limit.local.CounterGroup;
import io.olc.model.Unit;
import io.olc.model.settings.WindowConfig;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A session; see {@code window.lua}. This replica keeps the calls that it saw, to go on from if Redis goes away. */
final class SharedWindow extends SharedCounter {
    private static final int KIND = 5;
    private static final long TAKE_OUT = -1;

    /** One call, which both of its stakes point to. */
    static final class Turn {
        /** 0 if Redis does not know the call. */
        final long id;

        final SlidingWindow.Entry entry;
        long tokens;
        boolean untold;

        Turn(long id, SlidingWindow.Entry entry) {
            this.id = id;
            this.entry = entry;
        }
    }

    private final SlidingWindow seen = new SlidingWindow();
    private final Deque<Long> idsOfReply = new ArrayDeque<>(1);
    private List<Turn> untold = new ArrayList<>(0);
    private @Nullable WindowConfig config;
    private @Nullable Turn newest;
    private double currentMillis;
    private @Nullable Reading refusal;
    private long refusedNeed;
    private long refusedAtMillis;

    SharedWindow(CounterGroup group, String values) {
        super(group, values);
    }

    @Override
    void askedAbout(Limit limit) {
        config = limit.windowConfig();
    }

    @Override
    Reading read(Limit limit, ByteBuffer reply, long nowMillis) {
        boolean fits = reply.getDouble() == 1;
        Reading reading =
                Reading.ofSession(limit, reply.getDouble(), (long) reply.getDouble(), fits, reply.getDouble());
        currentMillis = reading.windowMillis();
        long id = (long) reply.getDouble();
        if (id > 0 && limit.unit() == Unit.REQUESTS) {
            idsOfReply.add(id);
        }
        return reading;
    }

    @Override
    void taken(Reservation stake, long amount, long nowMillis) {
        if (stake.limit.unit() == Unit.REQUESTS) {
            if (stake.localShares == 0) {
                seen.arrive(stake.limit.windowConfig(), nowMillis);
            }
            SlidingWindow.Entry entry = seen.take(stake.limit, amount, nowMillis);
            newest = new Turn(stake.localShares == 0 ? idsOfReply.remove() : 0, entry);
            if (stake.localShares == 0) {
                seen.setCurrent(currentMillis);
            }
        } else {
            seen.take(stake.limit, amount, nowMillis);
            Objects.requireNonNull(newest).tokens = amount;
        }
        stake.turn = newest;
    }

    @Override
    boolean recharge(Reservation stake, long charged, long spent, boolean last, long nowMillis) {
        Turn turn = Objects.requireNonNull(stake.turn);
        seen.recharge(turn.entry, stake.limit, charged);
        if (stake.limit.unit() == Unit.REQUESTS && charged == 0) {
            turn.tokens = TAKE_OUT;
        } else if (stake.limit.unit() != Unit.REQUESTS && turn.tokens != TAKE_OUT) {
            turn.tokens = charged;
        }
        // A call that Redis does not know is written back once, when it has ended.
        boolean news = turn.id == 0 ? last && turn.tokens != TAKE_OUT : charged != stake.charged;
        if (news && !turn.untold) {
            turn.untold = true;
            dropOutdated(nowMillis);
            untold.add(turn);
        }
        return news;
    }

    /** Keeps a long outage's backlog to what the greatest window holds. */
    private void dropOutdated(long nowMillis) {
        long oldest = nowMillis - Objects.requireNonNull(config).maxMillis();
        if (!untold.isEmpty() && untold.get(0).entry.atMillis <= oldest) {
            untold.removeIf(turn -> turn.entry.atMillis <= oldest);
        }
    }

    @Override
    Reading readShare(Limit limit, Tokens reservation, int replicas, long nowMillis) {
        long needed = reservation.neededOf(limit.unit());
        seen.arrive(limit.windowConfig(), nowMillis);
        return seen.read(limit, needed, replicas, nowMillis, seen.fits(limit, needed, replicas));
    }

    @Override
    void rememberRefusal(Reading reading, long needed, long nowMillis) {
        super.rememberRefusal(reading, needed, nowMillis);
        refusal = reading;
        refusedNeed = needed;
        refusedAtMillis = nowMillis;
    }

    @Override
    Reading readView(Limit limit, Tokens reservation, long nowMillis) {
        long needed = reservation.neededOf(limit.unit());
        Reading last = refusal;
        long wait = last == null ? 0 : last.periodLeftMillis() - (nowMillis - refusedAtMillis);
        if (last != null
                && remembersRefusal(nowMillis)
                && wait > 0
                && needed >= refusedNeed
                && last.limit().equals(limit)) {
            return Reading.ofSession(limit, last.used(), wait, false, last.windowMillis());
        }
        if (currentMillis == 0) {
            currentMillis = (double) limit.windowConfig().millis();
        }
        seen.setCurrent(currentMillis);
        return seen.read(limit, needed, 1, nowMillis, true);
    }

    @Override
    public Update writeTo(Batch batch) {
        WindowConfig window = Objects.requireNonNull(config);
        batch.add(KIND).add((double) window.millis()).add((double) window.shrinkAbove());
        batch.add((double) window.minMillis()).add((double) window.maxMillis());
        batch.add((double) window.growAfterMillis()).add((double) window.ttlMillis());
        dropOutdated(batch.sentAtMillis());
        batch.add(untold.size());
        for (Turn turn : untold) {
            turn.untold = false;
            batch.add((double) turn.id).add((double) turn.entry.atMillis).add((double) turn.tokens);
        }
        List<Turn> sent = untold;
        untold = new ArrayList<>(0);
        return new Update() {
            @Override
            public void applied(ByteBuffer reply, long nowMillis) {}

            @Override
            public void notApplied() {
                List<Turn> again = sent.stream().filter(turn -> !turn.untold).toList();
                again.forEach(turn -> turn.untold = true);
                untold.addAll(0, again);
            }
        };
    }

    @Override
    protected boolean idle(long nowMillis) {
        return super.idle(nowMillis) && (config == null || seen.empty(config, nowMillis));
    }
}
