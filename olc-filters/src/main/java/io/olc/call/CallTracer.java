package io.olc.call;

import io.olc.decision.RequestHead;
import io.olc.usage.UsageRecord;

/** Gives each call a span. Without such a bean nothing is traced. It runs on event loops, so it must not block. */
public interface CallTracer {
    String PARENT_HEADER = "traceparent";

    CallSpan begin(RequestHead head);

    interface CallSpan {
        /** What a backend gets in place of the caller's {@link CallTracer#PARENT_HEADER}. */
        String traceParent();

        /** Not called for a request that leaves no record, such as a preflight. */
        void end(Call call, UsageRecord record);
    }
}
