package io.olc.bench.trace;

import java.time.Duration;

/**
 * One call of a trace.
 *
 * @param at the time since the trace's first call
 */
public record Arrival(Duration at, int inputTokens, int outputTokens) {}
