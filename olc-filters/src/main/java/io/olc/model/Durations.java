package io.olc.model;

import java.util.List;
import java.util.StringJoiner;

/** Writes durations, for programs and for people. */
public final class Durations {
    private record Step(String word, long millis) {
        String times(long count) {
            return count + " " + word + (count == 1 ? "" : "s");
        }
    }

    private static final List<Step> STEPS = List.of(
            new Step("day", 86_400_000),
            new Step("hour", 3_600_000),
            new Step("minute", 60_000),
            new Step("second", 1000),
            new Step("millisecond", 1));

    /** From this many of a unit on, people leave out the next smaller one. */
    private static final int MANY = 10;

    private Durations() {}

    /** As people say it: "9.5 seconds", "2 hours 5 minutes", "30 days". Rounded up, so that waiting so long is enough. */
    public static String spoken(long millis) {
        if (millis >= 1000 && millis < MANY * 1000) {
            long tenths = (millis + 99) / 100;
            return tenths % 10 == 0 ? exact(tenths * 100) : tenths / 10 + "." + tenths % 10 + " seconds";
        }
        int first = 0;
        while (first < STEPS.size() - 1 && millis < STEPS.get(first).millis) {
            first++;
        }
        boolean alone = millis < 1000 || millis >= MANY * STEPS.get(first).millis;
        long grain = STEPS.get(alone ? first : first + 1).millis;
        return exact((millis + grain - 1) / grain * grain);
    }

    /** To follow "every", and never rounded: "minute", "1 minute 30 seconds". */
    public static String period(long millis) {
        return STEPS.stream()
                .filter(step -> step.millis == millis)
                .map(Step::word)
                .findFirst()
                .orElseGet(() -> exact(millis));
    }

    private static String exact(long millis) {
        StringJoiner words = new StringJoiner(" ").setEmptyValue("0 seconds");
        long left = millis;
        for (Step step : STEPS) {
            if (left >= step.millis) {
                words.add(step.times(left / step.millis));
                left %= step.millis;
            }
        }
        return words.toString();
    }

    /** As OpenAI's rate-limit headers have it: {@code 250ms}, {@code 1.5s}, {@code 6m0s}. */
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
