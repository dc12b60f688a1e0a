package io.olc.llm.dialect;

/** What a response says at a place that a dialect watches. */
public enum AnswerField {
    INPUT(Kind.NUMBER),
    OUTPUT(Kind.NUMBER),
    TOTAL(Kind.NUMBER),
    CACHE_READ(Kind.NUMBER),
    CACHE_WRITE(Kind.NUMBER),
    TIMED_INPUT(Kind.NUMBER),
    TIMED_CACHE(Kind.NUMBER),
    TIMED_OUTPUT(Kind.NUMBER),
    INDEX(Kind.NUMBER),
    SEQUENCE(Kind.NUMBER),
    /** The one number that may have a fraction, which is rounded up, or be in quotes. */
    SECONDS(Kind.NUMBER),
    TEXT(Kind.SIZE),
    REASONING(Kind.SIZE),
    /** Some servers send the same reasoning under both keys. */
    REASONING_CONTENT(Kind.SIZE),
    CHOICE(Kind.COUNT),
    FINISH(Kind.COUNT),
    TOOL_CALL(Kind.COUNT),
    USAGE(Kind.COUNT),
    EXTENSION(Kind.COUNT),
    ERROR(Kind.COUNT),
    TYPE(Kind.WORD),
    RESPONSE_ID(Kind.WORD);

    public enum Kind {
        /** A whole number. */
        NUMBER,
        /** The bytes of all strings found there. */
        SIZE,
        /** How many objects, non-empty strings and trues were found there. */
        COUNT,
        /** A short string. */
        WORD
    }

    public final Kind kind;

    @SuppressWarnings("EnumOrdinal") // A dense index into arrays and bit sets that never leave the process.
    final int slot = ordinal();

    AnswerField(Kind kind) {
        this.kind = kind;
    }
}
