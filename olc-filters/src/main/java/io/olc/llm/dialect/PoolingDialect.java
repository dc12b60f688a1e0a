package io.olc.llm.dialect;

import io.olc.llm.request.LlmRequest;

/** Embeddings, rerank, score and token counting, which have only input. Some servers give it as the total alone. */
final class PoolingDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.INPUT, "usage.prompt_tokens")
            .watch(AnswerField.TOTAL, "usage.total_tokens")
            .watch(AnswerField.CACHE_READ, "usage.prompt_tokens_details.cached_tokens")
            .watch(AnswerField.ERROR, "error");

    PoolingDialect(LlmRequest request) {
        super(request, PATHS);
    }

    /** These APIs do not stream, so an event can only be the whole answer. */
    @Override
    public void readEvent(FieldValues event) {
        failed |= event.has(AnswerField.ERROR);
        sawOutput |= !failed;
        terminated = true;
        readDocument(event, true);
    }

    @Override
    public void readDocument(FieldValues document, boolean closed) {
        long input = document.number(document.has(AnswerField.INPUT) ? AnswerField.INPUT : AnswerField.TOTAL);
        tokenCount.reportInput(input, document.number(AnswerField.CACHE_READ), true);
    }
}
