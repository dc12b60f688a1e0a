package io.olc.model.settings;

import io.olc.model.Priority;
import io.olc.model.TextMatcher;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What to do with the calls whose tags satisfy every entry of {@code match}.
 *
 * @param per the tags whose values each get their own counters
 * @param message what a refused caller is told, beside the gateway's own explanation
 * @param shared whether its counters are in Redis, and not in each replica
 * @param maxWait how long a call may wait for one of its rates or slots
 * @param overLimitAsBatch whether a call past its rates may use an idle pool
 */
public record RuleConfig(
        String name,
        Map<String, TextMatcher> match,
        List<String> per,
        boolean shadow,
        @Nullable Admission admission,
        @Nullable String message,
        @Nullable Priority priority,
        List<LimitConfig> limits,
        boolean shared,
        Duration maxWait,
        boolean overLimitAsBatch) {}
