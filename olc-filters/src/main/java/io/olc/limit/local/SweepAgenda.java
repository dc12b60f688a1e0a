package io.olc.limit.local;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** When each tally is next worth a look, so that a sweep's cost does not grow with the counters that last. */
final class SweepAgenda {
    /** A reload can raise a rate or shorten a session's life, so no forecast is trusted for longer. */
    private static final long MAX_WAIT_MILLIS = 600_000;

    private static final long MILLIS_PER_SECOND = 1000;

    private final NavigableMap<Long, List<Tally>> bySecond = new TreeMap<>();

    void add(Tally tally, long nowMillis, long waitMillis) {
        long due = nowMillis + Math.max(0, Math.min(waitMillis, MAX_WAIT_MILLIS));
        bySecond.computeIfAbsent(due / MILLIS_PER_SECOND, second -> new ArrayList<>())
                .add(tally);
    }

    List<List<Tally>> takeDue(long nowMillis) {
        List<List<Tally>> due = new ArrayList<>();
        take(bySecond.headMap(nowMillis / MILLIS_PER_SECOND, true), due);
        // These were added before the clock was stepped back.
        take(bySecond.tailMap((nowMillis + MAX_WAIT_MILLIS) / MILLIS_PER_SECOND, false), due);
        return due;
    }

    private static void take(Map<Long, List<Tally>> seconds, List<List<Tally>> into) {
        into.addAll(seconds.values());
        seconds.clear();
    }
}
