package io.olc.model;

/** What a limit counts. */
public enum Unit {
    REQUESTS("requests"),
    TOKENS("tokens"),
    INPUT_TOKENS("input-tokens"),
    OUTPUT_TOKENS("output-tokens");

    private final String word;

    Unit(String word) {
        this.word = word;
    }

    /** As the file spells it. */
    public String word() {
        return word;
    }

    /** How much of this unit one call with these tokens is. */
    public long of(long inputTokens, long outputTokens) {
        return switch (this) {
            case REQUESTS -> 1;
            case TOKENS -> inputTokens + outputTokens;
            case INPUT_TOKENS -> inputTokens;
            case OUTPUT_TOKENS -> outputTokens;
        };
    }
}
