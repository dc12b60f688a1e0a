package io.olc.pool.schedule;

import io.olc.model.Priority;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Finds the calls that stand in the way of a higher priority at a backend, which itself knows no priorities. */
final class TakeBacks {
    /** So that every call ends. */
    private static final int MOST_TIMES = 3;

    private TakeBacks() {}

    /** The highest priority that has a call stuck at the endpoint. Each such call counts again only after as long again. */
    static <E> Priority blocked(EndpointState<E> endpoint, long now) {
        Priority highest = Priority.BATCH;
        for (ScheduledCall<E> call : endpoint.unanswered.calls()) {
            if (isOld(endpoint, call.blockedSince, now)) {
                call.blockedSince = now;
                highest = call.priority().compareTo(highest) < 0 ? call.priority() : highest;
            }
        }
        return highest;
    }

    /** The lower calls that a blocked one is queued behind and, if it needs a slot, the batch calls that have done the least. */
    static <E> List<ScheduledCall<E>> inTheWayOf(Priority blocked, EndpointState<E> endpoint, long now) {
        var victims = new ArrayList<ScheduledCall<E>>();
        var begun = new ArrayDeque<ScheduledCall<E>>();
        for (ScheduledCall<E> call : endpoint.running) {
            if (blocked.compareTo(call.priority()) < 0 && mayGo(call)) {
                if (!endpoint.unanswered.calls().contains(call)) {
                    if (call.priority() == Priority.BATCH) {
                        begun.add(call);
                    }
                } else if (isOld(endpoint, call.sentAt, now)) {
                    victims.add(call);
                }
            }
        }
        // Each replica frees its part.
        double part = (double) begun.size() / (begun.size() + endpoint.runningElsewhere(Priority.BATCH));
        for (double slots = part * endpoint.law.slotsToFree(now); slots > 0 && !begun.isEmpty(); slots--) {
            victims.add(begun.removeLast());
        }
        victims.forEach(call -> call.askedBack = true);
        return victims;
    }

    private static boolean isOld(EndpointState<?> endpoint, long since, long now) {
        return now - since > endpoint.law.waitNanos(ControlLaw.LONG_WAIT);
    }

    private static boolean mayGo(ScheduledCall<?> call) {
        return call.job.repeatable() && call.output == 0 && !call.askedBack && call.timesTakenBack < MOST_TIMES;
    }
}
