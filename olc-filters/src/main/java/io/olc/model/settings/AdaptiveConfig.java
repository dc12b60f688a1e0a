package io.olc.model.settings;

import org.jspecify.annotations.Nullable;

/** Steers a limit's amount between {@code min} and {@code max}, so as to hold a signal at its target. Null gains are the defaults. */
public record AdaptiveConfig(
        PoolSignal signal,
        double target,
        long min,
        long max,
        @Nullable Double kp,
        @Nullable Double ki,
        @Nullable Double kd) {}
