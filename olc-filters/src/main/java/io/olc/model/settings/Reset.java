package io.olc.model.settings;

/** The calendar period of a quota. Weeks begin on Monday. */
public enum Reset {
    HOUR,
    DAY,
    WEEK,
    MONTH,
    NEVER
}
