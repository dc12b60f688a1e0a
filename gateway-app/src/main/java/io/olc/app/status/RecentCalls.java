package io.olc.app.status;

import io.olc.boot.LiveConfig;
import io.olc.usage.UsageListener;
import io.olc.usage.UsageRecord;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Hears every finished call, counts it and keeps it for a while. */
final class RecentCalls implements UsageListener {
    private static final int KEPT_REFUSALS = 2_000;
    private static final int KEPT_OTHERS = 10_000;
    private static final int SHOWN_REFUSALS = 50;

    record Found(int matched, List<EndedCall> refusals) {}

    // Apart, so that ordinary traffic does not push the refusals out.
    private final Deque<EndedCall> refusals = new ArrayDeque<>();
    private final Deque<EndedCall> others = new ArrayDeque<>();
    private final LiveConfig config;
    private CallTally tally = new CallTally();

    RecentCalls(LiveConfig config) {
        this.config = config;
    }

    @Override
    public void onRecord(UsageRecord record) {
        Cause cause = Cause.of(record, config.get());
        EndedCall call = EndedCall.of(record, cause);
        boolean refused = !call.message().isEmpty();
        synchronized (this) {
            tally.add(record, cause);
            Deque<EndedCall> kept = refused ? refusals : others;
            if (kept.size() == (refused ? KEPT_REFUSALS : KEPT_OTHERS)) {
                kept.removeLast();
            }
            kept.addFirst(call);
        }
    }

    /** What has ended since the last time. */
    synchronized CallTally drain() {
        CallTally drained = tally;
        tally = new CallTally();
        return drained;
    }

    /** Among the calls that the gateway or a backend refused or failed, newest first. */
    Found search(String text) {
        List<EndedCall> kept = copyOf(refusals);
        String wanted = text.toLowerCase(Locale.ROOT);
        List<EndedCall> matched =
                kept.stream().filter(refused -> refused.mentions(wanted)).toList();
        return new Found(matched.size(), matched.stream().limit(SHOWN_REFUSALS).toList());
    }

    /** The newest call for each id, since a caller may send the same one again. */
    List<EndedCall> withIds(Set<String> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        List<EndedCall> candidates = Stream.concat(copyOf(others).stream(), copyOf(refusals).stream())
                .filter(call -> ids.contains(call.requestId())
                        || (call.callerRequestId() != null && ids.contains(call.callerRequestId())))
                .toList();
        return ids.stream()
                .flatMap(id ->
                        candidates.stream()
                                .filter(call -> call.hasId(id))
                                .max(Comparator.comparingLong(EndedCall::at))
                                .stream())
                .toList();
    }

    /** Event loops wait for the lock, so nothing is searched under it. */
    private synchronized List<EndedCall> copyOf(Deque<EndedCall> kept) {
        return List.copyOf(kept);
    }
}
