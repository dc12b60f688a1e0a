package io.olc.decision;

import io.olc.limit.CounterStatus;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway would do with a request now.
 *
 * @param tags those that have a value
 * @param priority null unless the call is for a pool
 * @param refusal null if the call would pass
 * @param shadowRefusal what a shadow rule would have said
 * @param notes what the answer does not take into account
 */
public record Explanation(
        Map<String, String> tags,
        List<MatchedRule> rules,
        List<CheckedLimit> limits,
        long inputTokens,
        long reservedOutputTokens,
        @Nullable String pool,
        @Nullable String priority,
        @Nullable Refused refusal,
        @Nullable Refused shadowRefusal,
        List<String> notes) {

    public record MatchedRule(String name, boolean shadow) {}

    public record CheckedLimit(CounterStatus counter, boolean shadow, boolean fits) {}

    /** @param retryAfterMs null if no wait is known to help */
    public record Refused(
            int status,
            String code,
            @Nullable String rule,
            String message,
            @Nullable Long retryAfterMs) {}
}
