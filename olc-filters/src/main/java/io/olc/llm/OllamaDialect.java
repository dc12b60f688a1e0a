package io.olc.llm;

/** Ollama's own API. The line with {@code done: true} has the counts, and leaves out those that are zero. */
final class OllamaDialect extends Dialect {
    private static final Place PLACES = Place.root()
            .watch(Fact.TEXT, "message.content", "message.thinking", "response", "thinking")
            .watch(Fact.TOOL_CALL, "message.tool_calls")
            .watch(Fact.FINISH, "done")
            .watch(Fact.INPUT, "prompt_eval_count")
            .watch(Fact.CACHE_READ, "prompt_eval_cached_count")
            .watch(Fact.OUTPUT, "eval_count")
            .watch(Fact.ERROR, "error");

    OllamaDialect(LlmRequest request) {
        super(request, PLACES);
    }

    @Override
    void readEvent(Facts event) {
        if (event.has(Fact.ERROR)) {
            failed = true;
            return;
        }
        sawOutput = true;
        terminated |= event.has(Fact.FINISH);
        read(event, event.has(Fact.FINISH));
    }

    @Override
    void readDocument(Facts document, boolean closed) {
        boolean done = document.has(Fact.FINISH) || !request.api().generates();
        read(document, closed && done && !document.has(Fact.ERROR));
    }

    private void read(Facts facts, boolean done) {
        tally.addText(facts.textBytes() + facts.orZero(Fact.TOOL_CALL));
        if (done) {
            tally.reportInput(facts.orZero(Fact.INPUT), facts.orZero(Fact.CACHE_READ), true);
            tally.reportOutput(facts.orZero(Fact.OUTPUT), true);
        }
    }
}
