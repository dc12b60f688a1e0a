package io.olc.llm.dialect;

import io.olc.llm.Api;
import io.olc.llm.ErrorBodies;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;

/** What one API's responses mean. An instance follows one response. */
public abstract class Dialect {
    /** Where this API's events and documents say what matters. */
    public final FieldPath paths;

    public final LlmRequest request;
    public final TokenCount tokenCount;

    /** Set by the first event that shows the model at work. */
    public boolean sawOutput;

    /** Set by the event that properly ends a stream. */
    public boolean terminated;

    /** Set by an error inside the answer. */
    public boolean failed;

    public long finishedChoices;

    Dialect(LlmRequest request, FieldPath paths) {
        this.paths = paths;
        this.request = request;
        this.tokenCount = new TokenCount(request);
    }

    public static Dialect of(LlmRequest request) {
        return switch (request.api()) {
            case CHAT, CHAT_BATCH, COMPLETIONS -> new OpenAiDialect(request);
            case RESPONSES -> new ResponsesDialect(request);
            case MESSAGES -> new AnthropicDialect(request);

            case OLLAMA_CHAT, OLLAMA_GENERATE, OLLAMA_EMBED -> new OllamaDialect(request);
            case TRANSCRIPTIONS, TRANSLATIONS -> new AudioDialect(request);
            default -> new PoolingDialect(request);
        };
    }

    public abstract void readEvent(FieldValues event);

    /** Reads an unstreamed response, or if it is not {@code closed}, as much of it as there is. */
    public abstract void readDocument(FieldValues document, boolean closed);

    /** Reads {@code data: [DONE]}, which some servers append where the API has no such marker. */
    public void readDone() {}

    public boolean allChoicesFinished() {
        return finishedChoices >= request.choices();
    }

    /** The JSON of an error event. */
    public String error(Refusal refusal) {
        return "{" + ErrorBodies.members(request.api(), refusal) + "}";
    }

    /** Whether each event has an {@code event:} line. */
    public final boolean namesEvents() {
        return request.api() == Api.MESSAGES || request.api() == Api.RESPONSES;
    }
}
