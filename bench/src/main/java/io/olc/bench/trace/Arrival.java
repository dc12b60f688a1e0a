package io.olc.bench.trace;

import java.time.Duration;
import java.util.List;

/**
 * One call of a trace.
 *
 * @param at the time since the trace's first call
 * @param blocks an id for each 512 tokens of the prompt, equal where prompts are equal up to there; empty if unknown
 */
public record Arrival(Duration at, int inputTokens, int outputTokens, List<Long> blocks) {
    public Arrival(Duration at, int inputTokens, int outputTokens) {
        this(at, inputTokens, outputTokens, List.of());
    }
}
