package io.olc.model;

import java.util.Locale;

/** Which calls a busy pool serves first; the highest comes first. */
public enum Priority {
    INTERACTIVE,
    STANDARD,
    BATCH;

    private final String word = name().toLowerCase(Locale.ROOT);

    /** 0 for the highest. */
    @SuppressWarnings("EnumOrdinal")
    public int rank() {
        return ordinal();
    }

    public String word() {
        return word;
    }
}
