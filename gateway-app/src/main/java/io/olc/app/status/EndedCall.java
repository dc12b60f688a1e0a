package io.olc.app.status;

import io.olc.model.Refusal;
import io.olc.pool.schedule.WaitReason;
import io.olc.usage.RecordedDecision;
import io.olc.usage.UsageRecord;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is remembered of a call, in bounded space.
 *
 * @param code empty, like {@code rule}, unless the gateway refused it
 * @param message why it was not served; empty if it was, or if its caller left
 * @param waited why, in words; null if its pool did not hold it back
 */
public record EndedCall(
        long at,
        String requestId,
        @Nullable String callerRequestId,
        String tenant,
        String model,
        String servedModel,
        String pool,
        int status,
        String outcome,
        long inputTokens,
        long outputTokens,
        long durationMillis,
        String code,
        String rule,
        String message,
        long queueMillis,
        @Nullable String waited,
        boolean shadow,
        String keyId,
        String path,
        Map<String, String> tags,
        @Nullable RecordedDecision decision) {

    static final Pattern GATEWAYS_ID = Pattern.compile("req_[0-9a-f]{24}");
    private static final int NAME_CHARS = 200;
    private static final int MESSAGE_CHARS = 600;

    public static EndedCall of(UsageRecord record, @Nullable Cause cause) {
        Refusal refusal = record.refusal() != null || cause != null ? record.refusal() : record.shadowRefusal();
        WaitReason waitReason = record.waitReason();
        long durationMillis = record.durationNanos() / 1_000_000;
        return new EndedCall(
                record.startMillis() + durationMillis,
                record.requestId(),
                record.callerRequestId(),
                bounded(record.tenant(), NAME_CHARS),
                bounded(record.model(), NAME_CHARS),
                bounded(record.servedModel(), NAME_CHARS),
                bounded(record.pool(), NAME_CHARS),
                record.status(),
                record.outcome().word(),
                record.usage().inputTokens(),
                record.usage().outputTokens(),
                durationMillis,
                refusal == null ? "" : refusal.code().word(),
                refusal == null ? "" : bounded(refusal.rule(), NAME_CHARS),
                bounded(refusal == null ? othersAnswer(record, cause) : refusal.message(), MESSAGE_CHARS),
                record.queueNanos() / 1_000_000,
                waitReason == null ? null : WaitWords.of(waitReason),
                refusal != null && record.refusal() == null,
                bounded(record.keyId(), NAME_CHARS),
                record.path(),
                record.tags(),
                record.decision());
    }

    /** The answer's own words are not kept, since they may quote the prompt. */
    private static String othersAnswer(UsageRecord record, @Nullable Cause cause) {
        if (cause == null) {
            return "";
        }
        String who = record.endpoint() == null
                ? "The route's server, or a filter of the route,"
                : "The backend " + record.endpoint();
        if (record.status() < 400) {
            return who + " began its answer, and then failed.";
        }
        return who + " answered " + record.status()
                + switch (cause) {
                    case BACKEND_KEY ->
                        ": it refuses the gateway's key. Check the api-key of pool '" + record.pool() + "'.";
                    case SHED ->
                        ": it is too busy, or has a limit of its own. No limit of the gateway refused the call.";
                    case BAD_CALL ->
                        record.status() == 401 || record.status() == 403
                                ? ": it refuses this caller's credentials."
                                : ": it does not accept the request. The caller has its reason.";
                    default -> ": it failed. Its log has the reason.";
                };
    }

    private static String bounded(@Nullable String text, int chars) {
        String whole = Objects.requireNonNullElse(text, "");
        return whole.length() <= chars ? whole : whole.substring(0, chars) + "…";
    }

    /** A caller cannot pass its call off as another by sending an id of the gateway's form. */
    public boolean hasId(String id) {
        return id.equals(requestId)
                || (id.equals(callerRequestId) && !GATEWAYS_ID.matcher(id).matches());
    }

    boolean mentions(String lowerCase) {
        return lowerCase.equals(String.valueOf(status))
                || Stream.of(requestId, Objects.requireNonNullElse(callerRequestId, ""), tenant, code, rule, model)
                        .anyMatch(field -> field.toLowerCase(Locale.ROOT).contains(lowerCase));
    }
}
