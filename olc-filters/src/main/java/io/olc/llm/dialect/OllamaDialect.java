package io.olc.llm.dialect;

import io.olc.llm.request.LlmRequest;

/** Ollama's own API. The line with {@code done: true} has the counts, and leaves out those that are zero. */
final class OllamaDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.TEXT, "message.content", "message.thinking", "response", "thinking")
            .watch(AnswerField.TOOL_CALL, "message.tool_calls")
            .watch(AnswerField.FINISH, "done")
            .watch(AnswerField.INPUT, "prompt_eval_count")
            .watch(AnswerField.CACHE_READ, "prompt_eval_cached_count")
            .watch(AnswerField.OUTPUT, "eval_count")
            .watch(AnswerField.ERROR, "error");

    OllamaDialect(LlmRequest request) {
        super(request, PATHS);
    }

    @Override
    public void readEvent(FieldValues event) {
        if (event.has(AnswerField.ERROR)) {
            failed = true;
            return;
        }
        sawOutput = true;
        terminated |= event.has(AnswerField.FINISH);
        read(event, event.has(AnswerField.FINISH));
    }

    @Override
    public void readDocument(FieldValues document, boolean closed) {
        boolean done = document.has(AnswerField.FINISH) || !request.api().generates();
        read(document, closed && done && !document.has(AnswerField.ERROR));
    }

    private void read(FieldValues values, boolean done) {
        tokenCount.addText(values.textBytes() + values.orZero(AnswerField.TOOL_CALL));
        if (done) {
            tokenCount.reportInput(values.orZero(AnswerField.INPUT), values.orZero(AnswerField.CACHE_READ), true);
            tokenCount.reportOutput(values.orZero(AnswerField.OUTPUT), true);
        }
    }
}
