package io.olc.app.status;

import io.olc.usage.UsageListener;
import io.olc.usage.UsageRecord;
import java.util.ArrayDeque;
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

    record Found(int searched, int matched, List<EndedCall> refusals) {}

    // Apart, so that ordinary traffic does not push the refusals out.
    private final Deque<EndedCall> refusals = new ArrayDeque<>();
    private final Deque<EndedCall> others = new ArrayDeque<>();
    private CallTally tally = new CallTally();

    @Override
    public void onRecord(UsageRecord record) {
        EndedCall call = EndedCall.of(record);
        boolean refused = !call.code().isEmpty();
        synchronized (this) {
            tally.add(record);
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

    /** Among the refusals, newest first. */
    Found search(String text) {
        List<EndedCall> kept = copyOf(refusals);
        String wanted = text.toLowerCase(Locale.ROOT);
        List<EndedCall> matched =
                kept.stream().filter(refused -> refused.mentions(wanted)).toList();
        return new Found(
                kept.size(),
                matched.size(),
                matched.stream().limit(SHOWN_REFUSALS).toList());
    }

    List<EndedCall> withIds(Set<String> requestIds) {
        return requestIds.isEmpty()
                ? List.of()
                : Stream.concat(copyOf(refusals).stream(), copyOf(others).stream())
                        .filter(call -> requestIds.contains(call.requestId()))
                        .toList();
    }

    /** Event loops wait for the lock, so nothing is searched under it. */
    private synchronized List<EndedCall> copyOf(Deque<EndedCall> kept) {
        return List.copyOf(kept);
    }
}
