package io.olc.model;

/** Writes durations as OpenAI's rate-limit headers do: {@code 250ms}, {@code 1.5s}, {@code 6m0s}. */
public final class Durations {
    private Durations() {}

    public static String format(long millis) {
        if (millis < 1000) {
            return millis == 0 ? "0s" : millis + "ms";
        }
        long tenths = (millis + 99) / 100;
        if (tenths < 600) {
            return tenths % 10 == 0 ? tenths / 10 + "s" : tenths / 10 + "." + tenths % 10 + "s";
        }
        long seconds = (millis + 999) / 1000;
        String withinHour = seconds / 60 % 60 + "m" + seconds % 60 + "s";
        return seconds < 3600 ? withinHour : seconds / 3600 + "h" + withinHour;
    }
}
