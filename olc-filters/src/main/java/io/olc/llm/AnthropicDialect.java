package io.olc.llm;

import static io.olc.llm.Facts.UNKNOWN;

/** Anthropic's Messages. Usage is cumulative, field by field, and {@code input_tokens} leaves out the cache's part. */
final class AnthropicDialect extends Dialect {
    private static final Place PLACES = Place.root()
            .watch(Fact.TYPE, "type")
            .watch(Fact.TEXT, "delta.text", "delta.thinking", "delta.partial_json", "content.text", "content.thinking")
            .watch(Fact.FINISH, "delta.stop_reason")
            .watch(Fact.INPUT, "usage.input_tokens", "message.usage.input_tokens")
            .watch(Fact.OUTPUT, "usage.output_tokens")
            .watch(Fact.CACHE_READ, "usage.cache_read_input_tokens", "message.usage.cache_read_input_tokens")
            .watch(Fact.CACHE_WRITE, "usage.cache_creation_input_tokens", "message.usage.cache_creation_input_tokens")
            .watch(Fact.ERROR, "error");

    private long uncached = UNKNOWN;
    private long cacheRead;
    private long cacheWrite;

    AnthropicDialect(LlmRequest request) {
        super(request, PLACES);
    }

    @Override
    void readEvent(Facts event) {
        failed |= event.has(Fact.ERROR) || event.typeIs("error");
        terminated |= event.typeIs("message_stop");
        finishedChoices += event.orZero(Fact.FINISH);
        boolean countedInput = read(event);
        sawOutput = sawOutput || countedInput || event.typeStartsWith("content_block") || event.has(Fact.FINISH);
    }

    @Override
    void readDocument(Facts document, boolean closed) {
        read(document);
    }

    /** Returns whether the backend has counted the input. */
    private boolean read(Facts facts) {
        tally.addText(facts.textBytes());
        tally.reportOutput(facts.number(Fact.OUTPUT), true);
        uncached = latest(facts, Fact.INPUT, uncached);
        cacheRead = latest(facts, Fact.CACHE_READ, cacheRead);
        cacheWrite = latest(facts, Fact.CACHE_WRITE, cacheWrite);
        long input = uncached + cacheRead + cacheWrite;
        // No prompt is empty: a zero comes from a server that has not counted yet.
        if (uncached == UNKNOWN || input == 0) {
            return false;
        }
        tally.reportInput(input, cacheRead, true);
        return true;
    }

    private static long latest(Facts facts, Fact fact, long earlier) {
        return facts.number(fact) == UNKNOWN ? earlier : facts.number(fact);
    }
}
