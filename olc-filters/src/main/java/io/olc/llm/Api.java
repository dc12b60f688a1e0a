package io.olc.llm;

import static io.olc.llm.Api.Trait.FREE;
import static io.olc.llm.Api.Trait.GENERATES;
import static io.olc.llm.Api.Trait.ONLY_AT_POOLS;
import static io.olc.llm.Api.Trait.SALTED;

import io.olc.llm.request.AudioForm;
import io.olc.llm.request.LlmRequest;
import io.olc.llm.request.RequestReader;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The calls that go to a model, each with its spellings. {@link ClosedRoutes} has a model server's other routes. */
public enum Api {
    CHAT("/v1/chat/completions", GENERATES, SALTED),
    CHAT_BATCH("/v1/chat/completions/batch", GENERATES, SALTED),
    COMPLETIONS("/v1/completions", GENERATES, SALTED),
    RESPONSES("/v1/responses", GENERATES, SALTED),
    RESPONSES_INPUT_TOKENS("/v1/responses/input_tokens", FREE),
    CHAT_INPUT_TOKENS("/v1/chat/completions/input_tokens", FREE),
    MESSAGES("/v1/messages", GENERATES, SALTED),
    COUNT_TOKENS("/v1/messages/count_tokens", FREE),
    TOKENIZE("/tokenize", FREE),
    DETOKENIZE("/detokenize", FREE),
    APPLY_TEMPLATE("/apply-template", FREE),
    EMBEDDINGS("/v1/embeddings", SALTED),
    COHERE_EMBED("/v2/embed", SALTED),
    POOLING("/pooling", SALTED),
    CLASSIFY("/classify", SALTED),
    RERANK("/v1/rerank /v2/rerank /rerank /v1/reranking /reranking", SALTED),
    SCORE("/v1/score /score", SALTED),
    GENERATIVE_SCORING("/generative_scoring", SALTED),
    DECISIONS("/v1/decisions", SALTED, ONLY_AT_POOLS),
    STRUCTURED_DECISIONS("/v1/systemone", SALTED),
    TRANSCRIPTIONS("/v1/audio/transcriptions", FREE),
    TRANSLATIONS("/v1/audio/translations", FREE),
    OLLAMA_CHAT("/api/chat", GENERATES),
    OLLAMA_GENERATE("/api/generate", GENERATES),
    OLLAMA_EMBED("/api/embed"),
    OLLAMA_EMBEDDINGS("/api/embeddings"),
    OLLAMA_SHOW("/api/show", FREE, ONLY_AT_POOLS);

    enum Trait {
        GENERATES,
        /** It costs no tokens. */
        FREE,
        SALTED,
        /** A route to a URL passes it on unread, as it does any path of one word, which other services have too. */
        ONLY_AT_POOLS
    }

    private static final Map<String, Api> BY_PATH = Stream.of(values())
            .flatMap(api -> api.paths().stream().map(path -> Map.entry(path, api)))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    private static final List<String> LONGEST_FIRST = BY_PATH.keySet().stream()
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();

    private final String path;
    private final String spellings;
    private final boolean generates;
    private final boolean free;
    private final boolean salted;
    private final boolean onlyAtPools;

    Api(String spellings, Trait... traits) {
        this.spellings = spellings;
        this.path = spellings.split(" ", -1)[0];
        Set<Trait> has = Set.of(traits);
        this.generates = has.contains(GENERATES);
        this.free = has.contains(FREE);
        this.salted = has.contains(SALTED);
        this.onlyAtPools = has.contains(ONLY_AT_POOLS);
    }

    /** The API that has exactly this path. */
    public static @Nullable Api at(String canonicalPath) {
        return BY_PATH.get(canonicalPath);
    }

    /** The API whose path the given one ends with, so under any prefix, on a route to a pool. */
    public static @Nullable Api endingAtPool(String canonicalPath) {
        String spelling = spellingIn(canonicalPath);
        return spelling == null ? null : BY_PATH.get(spelling);
    }

    /** The same on any route, where only a path that no other kind of service is likely to have counts. */
    public static @Nullable Api endingOf(String canonicalPath) {
        String spelling = spellingIn(canonicalPath);
        Api api = spelling == null || spelling.lastIndexOf('/') == 0 ? null : BY_PATH.get(spelling);
        return api == null || api.onlyAtPools ? null : api;
    }

    private static @Nullable String spellingIn(String canonicalPath) {
        if (BY_PATH.containsKey(canonicalPath)) {
            return canonicalPath;
        }
        for (String spelling : LONGEST_FIRST) {
            if (canonicalPath.endsWith(spelling)) {
                return spelling;
            }
        }
        return null;
    }

    /** What rules see of a call's path: its prefix, and then the one name of all the routes that do the same work. */
    public static String pathTag(String canonicalPath) {
        String spelling = spellingIn(canonicalPath);
        Api api = spelling == null ? null : BY_PATH.get(spelling);
        if (spelling == null || api == null || spelling.equals(api.tag())) {
            return canonicalPath;
        }
        return canonicalPath.substring(0, canonicalPath.length() - spelling.length()) + api.tag();
    }

    private String tag() {
        return switch (this) {
            case CHAT_BATCH -> CHAT.path;
            case COHERE_EMBED -> EMBEDDINGS.path;
            case STRUCTURED_DECISIONS -> DECISIONS.path;
            case OLLAMA_EMBEDDINGS -> OLLAMA_EMBED.path;
            default -> path;
        };
    }

    public String path() {
        return path;
    }

    public List<String> paths() {
        return List.of(spellings.split(" ", -1));
    }

    public boolean costsTokens() {
        return !free;
    }

    /** Whether a call has output tokens to reserve. */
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
        return takesAudio() ? AudioForm.read(this, body, jsonPointers) : RequestReader.read(this, body, jsonPointers);
    }

    /** Whether its body is a form with a recording, which is metered in seconds. */
    public boolean takesAudio() {
        return this == TRANSCRIPTIONS || this == TRANSLATIONS;
    }

    /** Whether its streams are server-sent events. */
    public boolean streamsEvents() {
        return generates() && !isOllama();
    }

    /** Whether vLLM takes {@code cache_salt} on it. */
    public boolean takesCacheSalt() {
        return salted;
    }

    public boolean takesPreviousResponse() {
        return this == RESPONSES || this == RESPONSES_INPUT_TOKENS;
    }

    public boolean isOllama() {
        return isOllamas(path);
    }

    /** Whether a path is in Ollama's own API, served or not. */
    public static boolean isOllamas(String canonicalPath) {
        return canonicalPath.startsWith("/api/");
    }

    public boolean isAnthropic() {
        return this == MESSAGES || this == COUNT_TOKENS;
    }

    /** Whether the API has {@code n}, {@code choices} and {@code stream_options.include_usage}. */
    public boolean hasChoices() {
        return this == CHAT || this == COMPLETIONS || this == CHAT_BATCH;
    }
}
