package io.olc.app.status;

import io.olc.model.Clock;
import io.olc.redis.Board;
import io.olc.redis.RedisLink;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Trades reports with the other replicas through Redis, and with them questions about request ids. */
final class FleetBoard {
    static final Duration TICK = Duration.ofMillis(125);
    private static final int POSTED_POOLS = 32;
    private static final int MOST_QUESTIONS = 16;
    private static final int MOST_ANSWERS = 64;
    /** While a question is open, exchanges are this much more frequent. */
    private static final int HURRY = 4;

    /**
     * @param asks the request ids that it is looking for
     * @param searched the ids that others ask for and that it has looked for, and {@code found} those that it has
     */
    record Notice(ReplicaReport report, Set<String> asks, Set<String> searched, List<EndedCall> found) {}

    /** @param silent how many more replicas Redis counts */
    record Others(boolean away, List<Notice> notices, int silent) {}

    private final RedisLink link;
    private final Board<Notice> board;
    private final RecentCalls calls;
    private final Supplier<ReplicaReport> reporter;
    /** When each was last asked, oldest first. */
    private final Map<String, Long> questions = new LinkedHashMap<>();

    private volatile @Nullable List<Notice> heard;
    private Set<String> searched = Set.of();
    private long exchangedAt;

    FleetBoard(RedisLink link, RecentCalls calls, Supplier<ReplicaReport> reporter) {
        this.link = link;
        this.calls = calls;
        this.reporter = reporter;
        board = new Board<>(link, "status", Notice.class);
        exchangedAt = Clock.SYSTEM.nanos() - period().toNanos();
    }

    /** Each replica reads every notice, so a large fleet exchanges less often. */
    Duration period() {
        return Duration.ofMillis(Math.max(1_000, 100L * link.replicas()));
    }

    Others others() {
        List<Notice> notices = heard;
        return notices == null
                ? new Others(true, List.of(), 0)
                : new Others(false, notices, Math.max(0, link.replicas() - 1 - notices.size()));
    }

    /** The question stands for two periods, and the answers appear among the {@link #others}. */
    synchronized void ask(String requestId) {
        questions.remove(requestId);
        questions.put(requestId, Clock.SYSTEM.nanos());
        if (questions.size() > MOST_QUESTIONS) {
            questions.remove(questions.keySet().iterator().next());
        }
    }

    private synchronized Set<String> standingQuestions(long now) {
        questions.values().removeIf(askedAt -> now - askedAt > 2 * period().toNanos());
        return Set.copyOf(questions.keySet());
    }

    /** Call it every {@link #TICK}, from one thread. It blocks until Redis has answered. */
    void exchangeIfDue() {
        long now = Clock.SYSTEM.nanos();
        List<Notice> notices = others().notices();
        Set<String> asks = standingQuestions(now);
        Set<String> wanted = notices.stream()
                .flatMap(notice -> notice.asks().stream())
                .distinct()
                .limit(MOST_ANSWERS)
                .collect(Collectors.toSet());
        boolean open = !searched.containsAll(wanted)
                || notices.stream().anyMatch(notice -> !notice.searched().containsAll(asks));
        if (now - exchangedAt < period().toNanos() / (open ? HURRY : 1)) {
            return;
        }
        exchangedAt = now;
        searched = wanted;
        var own = new Notice(reporter.get().withBusiestPools(POSTED_POOLS), asks, wanted, calls.withIds(wanted));
        Map<String, Notice> reply =
                board.exchange(own, period().multipliedBy(4)).block();
        heard = reply == null ? null : List.copyOf(reply.values());
    }
}
