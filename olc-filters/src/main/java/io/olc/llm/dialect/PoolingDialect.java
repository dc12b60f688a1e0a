package io.olc.llm.dialect;

import io.olc.llm.request.LlmRequest;

/** The APIs that read text and write none, or a token for each label. Some servers give the input as the total alone. */
final class PoolingDialect extends Dialect {
    private static final FieldPath PATHS = FieldPath.root()
            .watch(AnswerField.INPUT, "usage.prompt_tokens", "usage.input_tokens", "meta.billed_units.input_tokens")
            .watch(AnswerField.OUTPUT, "usage.completion_tokens", "usage.output_tokens")
            .watch(AnswerField.TOTAL, "usage.total_tokens")
            .watch(
                    AnswerField.CACHE_READ,
                    "usage.prompt_tokens_details.cached_tokens",
                    "usage.input_tokens_details.cached_tokens")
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
        if (document.has(AnswerField.INPUT)) {
            tokenCount.reportOutput(document.number(AnswerField.OUTPUT), true);
        }
    }
}
