package io.olc.llm;

import io.olc.model.Refusal;

/** What one API's responses mean. An instance follows one response. */
abstract class Dialect {
    /** Where this API's events and documents say what matters. */
    final Place places;

    final LlmRequest request;
    final TokenTally tally;
    boolean sawOutput;
    boolean terminated;
    boolean failed;
    long finishedChoices;

    Dialect(LlmRequest request, Place places) {
        this.places = places;
        this.request = request;
        this.tally = new TokenTally(request);
    }

    static Dialect of(LlmRequest request) {
        return switch (request.api()) {
            case CHAT, COMPLETIONS -> new OpenAiDialect(request);
            case RESPONSES -> new ResponsesDialect(request);
            case MESSAGES -> new AnthropicDialect(request);
            case COUNT_TOKENS, EMBEDDINGS, RERANK, SCORE -> new PoolingDialect(request);
            case OLLAMA_CHAT, OLLAMA_GENERATE, OLLAMA_EMBED -> new OllamaDialect(request);
        };
    }

    abstract void readEvent(Facts event);

    /** Reads an unstreamed response, or if it is not {@code closed}, as much of it as there is. */
    abstract void readDocument(Facts document, boolean closed);

    /** Reads {@code data: [DONE]}, which some servers append where the API has no such marker. */
    void readDone() {}

    boolean allChoicesFinished() {
        return finishedChoices >= request.choices();
    }

    /** The JSON of an error event. */
String error(Refusal refusal) {
return "{" + ErrorBodies.members(request.api(), refusal) + "}";
}

/** Whether each event has an {@code event:} line. */
final boolean namesEvents() {
return request.api() == Api.MESSAGES || request.api() == Api.RESPONSES;
}
}
