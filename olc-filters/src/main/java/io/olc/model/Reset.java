package io.olc.model;

/** The calendar period of a quota. Weeks begin on Monday. */
public enum Reset {
    HOUR,
    DAY,
    WEEK,
    MONTH,
    NEVER
}
