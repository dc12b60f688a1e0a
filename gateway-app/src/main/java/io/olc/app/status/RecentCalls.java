package io.olc.app.status;

import io.olc.model.Refusal;
import io.olc.pool.schedule.WaitReason;
import io.olc.usage.UsageListener;
import io.olc.usage.UsageRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hears every finished call: counts it, and keeps it if it was refused. */
final class RecentCalls implements UsageListener {
    private static final int KEPT_REFUSALS = 2_000;
    private static final int SHOWN_REFUSALS = 50;
    private static final int MAX_CHARS = 600;

    /** @param waited why, in words; null if its pool did not hold it back */
    record Refused(
            long at,
            String requestId,
            String tenant,
            String model,
            String servedModel,
            String code,
            String rule,
            String message,
            long queueMillis,
            @Nullable String waited,
            boolean shadow) {
        private boolean mentions(String lowerCase) {
            return Stream.of(requestId, tenant, code, rule)
                    .anyMatch(field -> field.toLowerCase(Locale.ROOT).contains(lowerCase));
        }
    }

    record Found(int searched, int matched, List<Refused> refusals) {}

    private final Deque<Refused> refusals = new ArrayDeque<>();
    private CallTally tally = new CallTally();

    @Override
    public synchronized void onRecord(UsageRecord record) {
        tally.add(record);
        Refusal refusal = record.refusal() != null ? record.refusal() : record.shadowRefusal();
        if (refusal == null) {
            return;
        }
        if (refusals.size() == KEPT_REFUSALS) {
            refusals.removeLast();
        }
        WaitReason waitReason = record.waitReason();
        refusals.addFirst(new Refused(
                record.startMillis() + record.durationNanos() / 1_000_000,
                bounded(record.requestId()),
                bounded(record.tenant()),
                bounded(record.model()),
                bounded(record.servedModel()),
                refusal.code().word(),
                bounded(refusal.rule()),
                bounded(refusal.message()),
                record.queueNanos() / 1_000_000,
                waitReason == null ? null : WaitWords.of(waitReason),
                record.refusal() == null));
    }

    private static String bounded(@Nullable String text) {
        String whole = Objects.requireNonNullElse(text, "");
        return whole.length() <= MAX_CHARS ? whole : whole.substring(0, MAX_CHARS) + "…";
    }

    /** What has ended since the last time. */
    synchronized CallTally drain() {
        CallTally drained = tally;
        tally = new CallTally();
        return drained;
    }

    /** Newest first. */
    Found search(String text) {
        List<Refused> kept;
        synchronized (this) {
            kept = List.copyOf(refusals);
        }
        String wanted = text.toLowerCase(Locale.ROOT);
        List<Refused> matched =
                kept.stream().filter(refused -> refused.mentions(wanted)).toList();
        return new Found(
                kept.size(),
                matched.size(),
                matched.stream().limit(SHOWN_REFUSALS).toList());
    }
}
