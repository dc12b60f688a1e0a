package io.olc.pool.schedule;

import io.olc.model.Priority;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;

/** Finds the calls that stand in the way of a higher priority at a backend, which itself knows no priorities. */
final class TakeBacks {
    /** So that every call ends. */
    private static final int MOST_TIMES = 3;

    private TakeBacks() {}

    /** The lower calls that a blocked one is queued behind and, if it needs a slot, the batch calls that have done the least. */
    static <E> List<ScheduledCall<E>> due(EndpointState<E> endpoint, long now) {
        double allowedNanos = endpoint.law.waitNanos(ControlLaw.LONG_WAIT);
        double slotsToFree = endpoint.law.slotsToFree(now);
        var victims = new ArrayList<ScheduledCall<E>>();
        var ahead = new EnumMap<Priority, List<ScheduledCall<E>>>(Priority.class);
        var begun = new ArrayDeque<ScheduledCall<E>>();
        for (ScheduledCall<E> call : endpoint.running) {
            if (endpoint.unanswered.calls().contains(call)) {
                if (now - call.blockedSince > allowedNanos && call.priority() != Priority.BATCH) {
                    call.blockedSince = now;
                    ahead.forEach((priority, calls) -> {
                        if (call.priority().compareTo(priority) < 0) {
                            victims.addAll(calls);
                            calls.clear();
                        }
                    });
                    for (; slotsToFree > 0 && !begun.isEmpty(); slotsToFree--) {
                        victims.add(begun.removeLast());
                    }
                }
                if (mayGo(call)) {
                    ahead.computeIfAbsent(call.priority(), priority -> new ArrayList<>())
                            .add(call);
                }
            } else if (call.priority() == Priority.BATCH && mayGo(call)) {
                begun.add(call);
            }
        }
        victims.forEach(call -> call.askedBack = true);
        return victims;
    }

    private static boolean mayGo(ScheduledCall<?> call) {
        return call.job.repeatable() && call.output == 0 && !call.askedBack && call.timesTakenBack < MOST_TIMES;
    }
}
