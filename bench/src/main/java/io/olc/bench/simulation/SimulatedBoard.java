package io.olc.bench.simulation;

import io.olc.pool.fleet.PoolReport;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stands in for Redis, which only keeps each replica's last report for a while. */
public final class SimulatedBoard {
    private record Notice(PoolReport report, long expiresAt) {}

    private final Timeline timeline;
    private final Map<String, Notice> notices = new TreeMap<>();
    private long oneWayNanos = Timeline.nanos(0.0005);
    private boolean away;

    SimulatedBoard(Timeline timeline) {
        this.timeline = timeline;
    }

    public void answerIn(double seconds) {
        oneWayNanos = Timeline.nanos(seconds / 2);
    }

    public void setAway(boolean away) {
        this.away = away;
    }

    public void empty() {
        notices.clear();
    }

    /** @param reply gets null if Redis is away */
    void exchange(
            String replica, PoolReport report, Duration lifetime, Consumer<@Nullable Map<String, PoolReport>> reply) {
        timeline.after(oneWayNanos, () -> {
            Map<String, PoolReport> others =
                    away ? null : post(replica, new Notice(report, timeline.now() + lifetime.toNanos()));
            timeline.after(oneWayNanos, () -> reply.accept(others));
        });
    }

    private Map<String, PoolReport> post(String replica, Notice own) {
        notices.remove(replica);
        notices.values().removeIf(notice -> notice.expiresAt <= timeline.now());
        Map<String, PoolReport> others = new TreeMap<>();
        notices.forEach((other, notice) -> others.put(other, notice.report));
        notices.put(replica, own);
        return others;
    }
}
