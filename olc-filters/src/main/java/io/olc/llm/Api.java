package io.olc.llm;

import io.olc.llm.request.LlmRequest;
import io.olc.llm.request.RequestReader;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The inference calls that the gateway understands. */
public enum Api {
    CHAT("/v1/chat/completions", true),
    COMPLETIONS("/v1/completions", true),
    RESPONSES("/v1/responses", true),
    MESSAGES("/v1/messages", true),
    COUNT_TOKENS("/v1/messages/count_tokens", false),
    EMBEDDINGS("/v1/embeddings", false),
    RERANK("/v1/rerank", false),
    SCORE("/v1/score", false),
    OLLAMA_CHAT("/api/chat", true),
    OLLAMA_GENERATE("/api/generate", true),
    OLLAMA_EMBED("/api/embed", false);

    private static final List<Api> ALL = List.of(values());

    private final String path;
    private final boolean generates;

    Api(String path, boolean generates) {
        this.path = path;
        this.generates = generates;
    }

    /** The API whose path the given one ends with, so under any prefix. */
    public static @Nullable Api endingOf(String canonicalPath) {
        for (Api api : ALL) {
            if (canonicalPath.endsWith(api.path)) {
                return api;
            }
        }
        return null;
    }

    public String path() {
        return path;
    }

    public boolean costsTokens() {
        return this != COUNT_TOKENS;
    }

    /** Whether a call has output tokens. */
    public boolean generates() {
        return generates;
    }

    /**
     * Reads a request body, which the result keeps and the caller must not change.
     *
     * @param jsonPointers the values to keep for {@link LlmRequest#valueAt}
     * @throws io.olc.model.RefusedException if the body is malformed, or a backend could read it differently
     */
    public LlmRequest read(byte[] body, Collection<String> jsonPointers) {
        return RequestReader.read(this, body, jsonPointers);
    }

    /** Whether its streams are server-sent events. */
    public boolean streamsEvents() {
        return generates() && !isOllama();
    }

    /** Whether vLLM takes {@code cache_salt} on it. */
    public boolean takesCacheSalt() {
        return switch (this) {
            case CHAT, COMPLETIONS, RESPONSES, MESSAGES, EMBEDDINGS, RERANK, SCORE -> true;
            case COUNT_TOKENS, OLLAMA_CHAT, OLLAMA_GENERATE, OLLAMA_EMBED -> false;
        };
    }

    public boolean isOllama() {
        return this == OLLAMA_CHAT || this == OLLAMA_GENERATE || this == OLLAMA_EMBED;
    }

    public boolean isAnthropic() {
        return this == MESSAGES || this == COUNT_TOKENS;
    }

    /** Whether the API has {@code n}, {@code choices} and {@code stream_options.include_usage}. */
    public boolean hasChoices() {
        return this == CHAT || this == COMPLETIONS;
    }
}
