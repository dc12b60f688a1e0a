package io.olc.session;

import io.olc.model.Clock;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The sessions that call this replica most, in fixed memory (Misra and Gries, 1982). Any session with over a 256th of
 * the calls is among them, and a count is never too high.
 */
public final class HotSessions {
    private static final int KEPT = 256;

    /** Counts are halved this often, so that they tell of now. */
    private static final long HALF_LIFE_NANOS = 60_000_000_000L;

    public record Hot(String tenant, String id, long calls) {}

    private final Map<SessionKey, Long> calls = new HashMap<>();
    private final Clock clock;
    private long halvedAtNanos;

    public HotSessions(Clock clock) {
        this.clock = clock;
        this.halvedAtNanos = clock.nanos();
    }

    public synchronized void add(SessionKey session) {
        fade();
        calls.merge(session, 1L, Long::sum);
        if (calls.size() > KEPT) {
            calls.replaceAll((each, count) -> count - 1);
            calls.values().removeIf(count -> count == 0);
        }
    }

    public synchronized List<Hot> hottest(int most) {
        fade();
        return calls.entrySet().stream()
                .map(each -> new Hot(each.getKey().tenant(), each.getKey().id(), each.getValue()))
                .sorted(Comparator.comparingLong(Hot::calls).reversed())
                .limit(most)
                .toList();
    }

    private void fade() {
        long halvings = (clock.nanos() - halvedAtNanos) / HALF_LIFE_NANOS;
        if (halvings > 0) {
            halvedAtNanos += halvings * HALF_LIFE_NANOS;
            calls.replaceAll((each, count) -> count >> Math.min(halvings, Long.SIZE - 1));
            calls.values().removeIf(count -> count == 0);
        }
    }
}
