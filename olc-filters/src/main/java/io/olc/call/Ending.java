package io.olc.call;

import io.olc.llm.answer.Meter;
import io.olc.usage.Outcome;
import org.jspecify.annotations.Nullable;

/** How a call ended. {@link Charges} says what each way costs. */
public sealed interface Ending {
    /** The gateway, or a route's filter, turned it away. */
    record Refused() implements Ending {}

    /** The gateway, or a route's filter, gave the answer. */
    record AnsweredHere() implements Ending {}

    /** The client left before a backend had the request. */
    record LeftEarly() implements Ending {}

    /** It was let through, and no backend served it. */
    record NotServed() implements Ending {}

    /** @param reportedCost what the backend of a call that the framework relayed said it cost; negative if nothing */
    record PassedOn(Outcome outcome, long reportedCost) implements Ending {}

    /** @param delivered false if the client got an error all the same, as when its turn could not be stored */
    record Answered(Meter meter, UnseenOutput unseen, boolean delivered) implements Ending {}

    /** @param meter null if no successful answer had begun */
    record CutShort(Cause cause, @Nullable Meter meter, UnseenOutput unseen) implements Ending {}

    enum Cause {
        CLIENT_LEFT,
        /** A quota, or a timeout while the backend was writing. */
        STOPPED_AT_WORK,
        /** A timeout with no sign that the backend was writing. */
        BACKEND_SILENT,
        /** It answered 5xx, or broke off. */
        BACKEND_FAILED,
        /** A 4xx, an error event, or a reason of the gateway's own, such as its stopping. */
        OTHER
    }
}
