package io.olc.llm;

/** Embeddings, rerank, score and token counting, which have only input. Some servers give it as the total alone. */
final class PoolingDialect extends Dialect {
    private static final Place PLACES = Place.root()
            .watch(Fact.INPUT, "usage.prompt_tokens")
            .watch(Fact.TOTAL, "usage.total_tokens")
            .watch(Fact.CACHE_READ, "usage.prompt_tokens_details.cached_tokens")
            .watch(Fact.ERROR, "error");

    PoolingDialect(LlmRequest request) {
        super(request, PLACES);
    }

    /** These APIs do not stream, so an event can only be the whole answer. */
    @Override
    void readEvent(Facts event) {
        failed |= event.has(Fact.ERROR);
        sawOutput |= !failed;
        terminated = true;
        readDocument(event, true);
    }

    @Override
    void readDocument(Facts document, boolean closed) {
        long input = document.number(document.has(Fact.INPUT) ? Fact.INPUT : Fact.TOTAL);
        tally.reportInput(input, document.number(Fact.CACHE_READ), true);
    }
}
