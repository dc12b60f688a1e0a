package io.olc.llm.dialect;

import static io.olc.llm.dialect.FieldValues.UNKNOWN;

import io.olc.llm.request.LlmRequest;

/** Anthropic's Messages. Usage is cumulative, field by field, and {@code input_tokens} leaves out the cache's part. */
final class AnthropicDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.TYPE, "type")
            .watch(
                    AnswerField.TEXT,
                    "delta.text",
                    "delta.thinking",
                    "delta.partial_json",
                    "content.text",
                    "content.thinking")
            .watch(AnswerField.FINISH, "delta.stop_reason")
            .watch(AnswerField.INPUT, "usage.input_tokens", "message.usage.input_tokens")
            .watch(AnswerField.OUTPUT, "usage.output_tokens")
            .watch(AnswerField.CACHE_READ, "usage.cache_read_input_tokens", "message.usage.cache_read_input_tokens")
            .watch(
                    AnswerField.CACHE_WRITE,
                    "usage.cache_creation_input_tokens",
                    "message.usage.cache_creation_input_tokens")
            .watch(AnswerField.ERROR, "error");

    private long uncached = UNKNOWN;
    private long cacheRead;
    private long cacheWrite;

    AnthropicDialect(LlmRequest request) {
        super(request, PATHS);
    }

    @Override
    public void readEvent(FieldValues event) {
        failed |= event.has(AnswerField.ERROR) || event.typeIs("error");
        terminated |= event.typeIs("message_stop");
        finishedChoices += event.orZero(AnswerField.FINISH);
        boolean countedInput = read(event);
        sawOutput = sawOutput || countedInput || event.typeStartsWith("content_block") || event.has(AnswerField.FINISH);
    }

    @Override
    public void readDocument(FieldValues document, boolean closed) {
        read(document);
    }

    /** Returns whether the backend has counted the input. */
    private boolean read(FieldValues values) {
        tokenCount.addText(values.textBytes());
        tokenCount.reportOutput(values.number(AnswerField.OUTPUT), true);
        uncached = latest(values, AnswerField.INPUT, uncached);
        cacheRead = latest(values, AnswerField.CACHE_READ, cacheRead);
        cacheWrite = latest(values, AnswerField.CACHE_WRITE, cacheWrite);
        long input = uncached + cacheRead + cacheWrite;
        // No prompt is empty: a zero comes from a server that has not counted yet.
        if (uncached == UNKNOWN || input == 0) {
            return false;
        }
        tokenCount.reportInput(input, cacheRead, true);
        return true;
    }

    private static long latest(FieldValues values, AnswerField field, long earlier) {
        return values.number(field) == UNKNOWN ? earlier : values.number(field);
    }
}
