package io.olc.usage;

import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.pool.schedule.WaitReason;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One finished call.
 *
 * @param callerRequestId the {@code x-request-id} that the caller sent, which need not be unique
 * @param modelKnown whether the file or a backend named the model, so that it may label a metric
 * @param servedModel the model that {@code model} stood for, after any alias, split or fallback
 * @param spend in billionths of the currency, or {@link #UNPRICED}
 * @param waitReason null if its pool did not hold it back
 * @param firstTokenNanos from arrival; negative if there was no output
 * @param refusal why the gateway refused the call or broke it off
 * @param shadowRefusal why a shadow rule would have refused it
 * @param ownAnswer whether the gateway answered it with no backend, so that it is not billed
 * @param decision null in a record that version 0.1.0 wrote
 */
public record UsageRecord(
        long startMillis,
        String requestId,
        @Nullable String callerRequestId,
        @Nullable String tenant,
        @Nullable String keyId,
        @Nullable String model,
        boolean modelKnown,
        @Nullable String servedModel,
        String path,
        @Nullable String pool,
        @Nullable String endpoint,
        int status,
        Outcome outcome,
        Usage usage,
        long spend,
        long queueNanos,
        @Nullable WaitReason waitReason,
        long firstTokenNanos,
        long durationNanos,
        @Nullable Refusal refusal,
        @Nullable Refusal shadowRefusal,
        Map<String, String> tags,
        boolean ownAnswer,
        @Nullable RecordedDecision decision) {
    public static final long UNPRICED = -1;
}
