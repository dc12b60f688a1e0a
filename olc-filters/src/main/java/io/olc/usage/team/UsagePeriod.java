package io.olc.usage.team;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.time.LocalDate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The days that a team can ask about. They are few, so that each answer can be cached. */
public enum UsagePeriod {
    TODAY("today"),
    MONTH("month"),
    THIRTY_DAYS("30d");

    private final String word;

    UsagePeriod(String word) {
        this.word = word;
    }

    /** @throws RefusedException if there is no such period */
    public static UsagePeriod named(@Nullable String word) {
        return word == null
                ? THIRTY_DAYS
                : Stream.of(values())
                        .filter(period -> period.word.equals(word))
                        .findFirst()
                        .orElseThrow(
                                () -> Refusal.of(ErrorCode.INVALID_REQUEST, "'period' must be today, month or 30d.")
                                        .toException());
    }

    LocalDate first(LocalDate today) {
        return switch (this) {
            case TODAY -> today;
            case MONTH -> today.withDayOfMonth(1);
            case THIRTY_DAYS -> today.minusDays(29);
        };
    }
}
