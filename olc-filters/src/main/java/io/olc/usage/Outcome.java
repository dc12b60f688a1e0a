package io.olc.usage;

import java.util.Locale;

/** How a call ended. */
public enum Outcome {
    COMPLETED,
    CANCELLED,
    FAILED,
    REFUSED;

    private final String word = name().toLowerCase(Locale.ROOT);

    public String word() {
        return word;
    }
}
