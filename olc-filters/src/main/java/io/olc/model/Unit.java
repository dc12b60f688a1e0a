package io.olc.model;

import java.math.BigDecimal;

/** What a limit counts. */
public enum Unit {
    REQUESTS("requests"),
    TOKENS("tokens"),
    INPUT_TOKENS("input-tokens"),
    OUTPUT_TOKENS("output-tokens"),
    /** In billionths of the currency. */
    SPEND("spend");

    private final String word;

    Unit(String word) {
        this.word = word;
    }

    /** As the file spells it. */
    public String word() {
        return word;
    }

    /** An amount as people write it. */
    public BigDecimal shown(long amount) {
        return this == SPEND ? Money.decimal(amount) : BigDecimal.valueOf(amount);
    }

    /** How many output tokens use up so much of a limit that counts them. */
    public long outputFor(long amount, Price price) {
        return this == SPEND ? price.outputFor(amount) : amount;
    }

    public String text(long amount) {
        return shown(amount).toPlainString();
    }
}
