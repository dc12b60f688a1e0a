package io.olc.limit.local;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** When each counter is next worth a look, so that a sweep's cost does not grow with the counters that last. */
final class SweepSchedule {
    /** A reload can raise a rate or shorten a session's life, so no forecast is trusted for longer. */
    private static final long MAX_WAIT_MILLIS = 600_000;

    private static final long MILLIS_PER_SECOND = 1000;

    private final NavigableMap<Long, List<CounterState>> bySecond = new TreeMap<>();

    void add(CounterState state, long nowMillis, long waitMillis) {
        long due = nowMillis + Math.max(0, Math.min(waitMillis, MAX_WAIT_MILLIS));
        bySecond.computeIfAbsent(due / MILLIS_PER_SECOND, second -> new ArrayList<>())
                .add(state);
    }

    List<List<CounterState>> takeDue(long nowMillis) {
        List<List<CounterState>> due = new ArrayList<>();
        take(bySecond.headMap(nowMillis / MILLIS_PER_SECOND, true), due);
        // These were added before the clock was stepped back.
        take(bySecond.tailMap((nowMillis + MAX_WAIT_MILLIS) / MILLIS_PER_SECOND, false), due);
        return due;
    }

    private static void take(Map<Long, List<CounterState>> seconds, List<List<CounterState>> into) {
        into.addAll(seconds.values());
        seconds.clear();
    }
}
