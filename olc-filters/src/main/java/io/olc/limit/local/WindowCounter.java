package io.olc.limit.local;

import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.limit.SlidingWindow;
import io.olc.limit.Tokens;
import io.olc.model.Unit;
import io.olc.model.settings.WindowConfig;
import org.jspecify.annotations.Nullable;

/** A session, which both of its limits count on. */
final class WindowCounter extends CounterState {
    static final int WEIGHT = 2;

    final SlidingWindow window = new SlidingWindow();
    private @Nullable WindowConfig config;

    WindowCounter(CounterGroup group, String values) {
        super(group, values);
    }

    /** A call asks about its session's calls first, and then perhaps about its tokens. */
    @Override
    boolean admits(Limit limit, Tokens reservation, long nowMillis) {
        if (limit.unit() == Unit.REQUESTS) {
            config = limit.windowConfig();
            window.arrive(config, nowMillis);
        }
        return window.fits(limit, reservation.neededOf(limit.unit()), 1);
    }

    @Override
    Reading read(Limit limit, long needed, long nowMillis, boolean fits) {
        return window.read(limit, needed, 1, nowMillis, fits);
    }

    @Override
    Reading peek(Limit limit, Tokens reservation, long nowMillis) {
        long needed = reservation.neededOf(limit.unit());
        SlidingWindow copy = window.copy();
        copy.arrive(limit.windowConfig(), nowMillis);
        return copy.read(limit, needed, 1, nowMillis, copy.fits(limit, needed, 1));
    }

    @Override
    int weight() {
        return WEIGHT;
    }

    @Override
    long millisInUse(long nowMillis) {
        return config == null ? 0 : window.millisToLive(config, nowMillis);
    }

    @Override
    protected boolean idle(long nowMillis) {
        return holders == 0 && (config == null || window.over(config, nowMillis));
    }
}
