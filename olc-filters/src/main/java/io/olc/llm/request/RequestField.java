package io.olc.llm.request;

import static io.olc.llm.request.RequestField.Effect.COST;
import static io.olc.llm.request.RequestField.Effect.HARMLESS;
import static io.olc.llm.request.RequestField.Effect.HIDES_WORK;
import static io.olc.llm.request.RequestField.Effect.STEERS;
import static io.olc.llm.request.RequestField.Handling.DROPPED;
import static io.olc.llm.request.RequestField.Handling.DROPPED_FROM_TENANTS;
import static io.olc.llm.request.RequestField.Handling.FORWARDED;
import static io.olc.llm.request.RequestField.Handling.READ;
import static io.olc.llm.request.RequestField.Handling.REFUSED_FROM_TENANTS;

import io.olc.llm.Api;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every request field of vLLM, and those of other servers that matter: what it does, and what the gateway does about
 * it. {@code bin/conformance} fails if vLLM has a field that is not here. Unknown fields are forwarded.
 */
public enum RequestField {
    // The gateway reads these, to know what a call is and the most that it may cost.
    MODEL(COST, READ),
    LORA_PATH(COST, READ),
    STREAM(COST, READ),
    N(COST, READ),
    N_CMPL(COST, READ),
    MAX_TOKENS(COST, READ),
    MAX_COMPLETION_TOKENS(COST, READ),
    MAX_OUTPUT_TOKENS(COST, READ),
    N_PREDICT(COST, READ),
    PREVIOUS_RESPONSE_ID(COST, READ),

    // Only on Ollama's /api/show, where it stands in for an empty model.
    NAME(COST, READ),

    // These are set so that the backend reports its work, or show that it will not, or only later.
    STREAM_OPTIONS(HIDES_WORK, READ),
    BACKGROUND(HIDES_WORK, READ),
    INCLUDE_REASONING(HIDES_WORK, READ),
    ENCODING_FORMAT(HIDES_WORK, READ),

    // A tenant's own salt takes its place.
    CACHE_SALT(STEERS, READ),
    OPTIONS(STEERS, READ),

    // Inside stream_options.
    INCLUDE_USAGE(HIDES_WORK, READ),
    CONTINUOUS_USAGE_STATS(HIDES_WORK, READ),

    // Inside Ollama's options.
    NUM_PREDICT(COST, READ),

    // Inside Ollama's options too. Each makes it load the model again, for everyone.
    NUM_CTX(STEERS, REFUSED_FROM_TENANTS),
    NUM_BATCH(STEERS, REFUSED_FROM_TENANTS),
    NUM_GPU(STEERS, REFUSED_FROM_TENANTS),
    MAIN_GPU(STEERS, REFUSED_FROM_TENANTS),
    LOW_VRAM(STEERS, REFUSED_FROM_TENANTS),
    NUM_THREAD(STEERS, REFUSED_FROM_TENANTS),
    NUMA(STEERS, REFUSED_FROM_TENANTS),
    USE_MMAP(STEERS, REFUSED_FROM_TENANTS),
    USE_MLOCK(STEERS, REFUSED_FROM_TENANTS),

    // It holds events back, and their running usage with them.
    STREAM_INTERVAL(HIDES_WORK, DROPPED),

    // The gateway's queue decides who goes first.
    PRIORITY(STEERS, DROPPED),

    // Ollama's clients send the first unasked. The others name a call, and so can take over a stored response.
    KEEP_ALIVE(STEERS, DROPPED_FROM_TENANTS),
    REQUEST_ID(STEERS, DROPPED_FROM_TENANTS),
    RID(STEERS, DROPPED_FROM_TENANTS),

    // It can turn off the operator's watermark.
    WATERMARKING(STEERS, DROPPED_FROM_TENANTS),

    // Usage leaves out the beams that are not returned.
    USE_BEAM_SEARCH(HIDES_WORK, REFUSED_FROM_TENANTS),

    // vLLM's: these reach other servers, or the engine's plug-ins.
    KV_TRANSFER_PARAMS(STEERS, REFUSED_FROM_TENANTS),
    EC_TRANSFER_PARAMS(STEERS, REFUSED_FROM_TENANTS),
    VLLM_XARGS(STEERS, REFUSED_FROM_TENANTS),
    READ_KWARGS(STEERS, REFUSED_FROM_TENANTS),

    // Only on /pooling, where it goes to a plug-in whose answer has no usage.
    DATA(HIDES_WORK, REFUSED_FROM_TENANTS),

    // SGLang's and llama.cpp's: these pick a rank, a peer, a slot or an adapter, or run the caller's code.
    ROUTED_DP_RANK(STEERS, REFUSED_FROM_TENANTS),
    DATA_PARALLEL_RANK(STEERS, REFUSED_FROM_TENANTS),
    DISAGG_PREFILL_DP_RANK(STEERS, REFUSED_FROM_TENANTS),
    BOOTSTRAP_HOST(STEERS, REFUSED_FROM_TENANTS),
    BOOTSTRAP_PORT(STEERS, REFUSED_FROM_TENANTS),
    BOOTSTRAP_ROOM(STEERS, REFUSED_FROM_TENANTS),
    CUSTOM_LOGIT_PROCESSOR(STEERS, REFUSED_FROM_TENANTS),
    SESSION_PARAMS(STEERS, REFUSED_FROM_TENANTS),
    ID_SLOT(STEERS, REFUSED_FROM_TENANTS),
    LORA(STEERS, REFUSED_FROM_TENANTS),

    // These feed or shape the prompt. The backend's usage counts them, and PromptSizer estimates them.
    MESSAGES(COST, FORWARDED),
    PROMPT(COST, FORWARDED),
    PROMPT_EMBEDS(COST, FORWARDED),
    SUFFIX(COST, FORWARDED),
    INPUT(COST, FORWARDED),
    INSTRUCTIONS(COST, FORWARDED),
    SYSTEM(COST, FORWARDED),
    TOOLS(COST, FORWARDED),
    DOCUMENTS(COST, FORWARDED),
    CHAT_TEMPLATE(COST, FORWARDED),
    CHAT_TEMPLATE_KWARGS(COST, FORWARDED),
    ADD_GENERATION_PROMPT(COST, FORWARDED),
    CONTINUE_FINAL_MESSAGE(COST, FORWARDED),
    ADD_SPECIAL_TOKENS(COST, FORWARDED),
    PREVIOUS_INPUT_MESSAGES(COST, FORWARDED),
    MEDIA_IO_KWARGS(COST, FORWARDED),
    MM_PROCESSOR_KWARGS(COST, FORWARDED),
    TRUNCATE_PROMPT_TOKENS(COST, FORWARDED),
    TRUNCATION(COST, FORWARDED),
    TRUNCATION_SIDE(COST, FORWARDED),
    PADDING(COST, FORWARDED),
    INSTRUCTION(COST, FORWARDED),
    QUERY(COST, FORWARDED),
    QUERIES(COST, FORWARDED),
    ITEMS(COST, FORWARDED),
    DATA_1(COST, FORWARDED),
    DATA_2(COST, FORWARDED),
    TEXT_1(COST, FORWARDED),
    TEXT_2(COST, FORWARDED),
    MAX_TOKENS_PER_QUERY(COST, FORWARDED),
    MAX_TOKENS_PER_DOC(COST, FORWARDED),
    TEXTS(COST, FORWARDED),
    INPUTS(COST, FORWARDED),
    IMAGES(COST, FORWARDED),
    AUDIO(COST, FORWARDED),
    VIDEOS(COST, FORWARDED),
    INPUT_TYPE(COST, FORWARDED),
    TRUNCATE(COST, FORWARDED),
    STATE(COST, FORWARDED),
    QUESTIONS(COST, FORWARDED),
    JOINT(COST, FORWARDED),
    ITEM_FIRST(COST, FORWARDED),

    // These make an answer longer or shorter, within its cap. The backend's usage counts that.
    MIN_TOKENS(COST, FORWARDED),
    IGNORE_EOS(COST, FORWARDED),
    STOP(COST, FORWARDED),
    STOP_SEQUENCES(COST, FORWARDED),
    STOP_TOKEN_IDS(COST, FORWARDED),
    REPETITION_DETECTION(COST, FORWARDED),
    REASONING(COST, FORWARDED),
    REASONING_EFFORT(COST, FORWARDED),
    THINKING(COST, FORWARDED),
    THINKING_TOKEN_BUDGET(COST, FORWARDED),
    OUTPUT_CONFIG(COST, FORWARDED),
    MAX_TOOL_CALLS(COST, FORWARDED),

    // Sampling, and the form of the answer.
    TEMPERATURE(HARMLESS, FORWARDED),
    TOP_P(HARMLESS, FORWARDED),
    TOP_K(HARMLESS, FORWARDED),
    MIN_P(HARMLESS, FORWARDED),
    SEED(HARMLESS, FORWARDED),
    FREQUENCY_PENALTY(HARMLESS, FORWARDED),
    PRESENCE_PENALTY(HARMLESS, FORWARDED),
    REPETITION_PENALTY(HARMLESS, FORWARDED),
    LENGTH_PENALTY(HARMLESS, FORWARDED),
    LOGIT_BIAS(HARMLESS, FORWARDED),
    ALLOWED_TOKEN_IDS(HARMLESS, FORWARDED),
    BAD_WORDS(HARMLESS, FORWARDED),
    BEST_OF(HARMLESS, FORWARDED),
    EARLY_STOPPING(HARMLESS, FORWARDED),
    GUIDED_DECODING_BACKEND(HARMLESS, FORWARDED),

    RESPONSE_FORMAT(HARMLESS, FORWARDED),
    STRUCTURED_OUTPUTS(HARMLESS, FORWARDED),
    TEXT(HARMLESS, FORWARDED),
    TOOL_CHOICE(HARMLESS, FORWARDED),
    PARALLEL_TOOL_CALLS(HARMLESS, FORWARDED),

    // What the answer shows.
    LOGPROBS(HARMLESS, FORWARDED),
    TOP_LOGPROBS(HARMLESS, FORWARDED),
    PROMPT_LOGPROBS(HARMLESS, FORWARDED),
    LOGPROB_TOKEN_IDS(HARMLESS, FORWARDED),
    ECHO(HARMLESS, FORWARDED),
    INCLUDE(HARMLESS, FORWARDED),
    INCLUDE_STOP_STR_IN_OUTPUT(HARMLESS, FORWARDED),
    SKIP_SPECIAL_TOKENS(HARMLESS, FORWARDED),
    SPACES_BETWEEN_SPECIAL_TOKENS(HARMLESS, FORWARDED),
    RETURN_TOKENS_AS_TOKEN_IDS(HARMLESS, FORWARDED),
    RETURN_TOKEN_IDS(HARMLESS, FORWARDED),
    RETURN_TOKEN_OFFSETS(HARMLESS, FORWARDED),
    RETURN_PROMPT_TEXT(HARMLESS, FORWARDED),
    RETURN_WEIGHT_VERSIONS(HARMLESS, FORWARDED),
    RETURN_MM_KWARGS(HARMLESS, FORWARDED),
    MM_PAYLOAD(HARMLESS, FORWARDED),
    ROUTED_EXPERTS_PROMPT_START(HARMLESS, FORWARDED),
    ENABLE_RESPONSE_MESSAGES(HARMLESS, FORWARDED),
    EMBED_DTYPE(HARMLESS, FORWARDED),
    ENDIANNESS(HARMLESS, FORWARDED),
    DIMENSIONS(HARMLESS, FORWARDED),
    USE_ACTIVATION(HARMLESS, FORWARDED),
    TOP_N(HARMLESS, FORWARDED),
    RETURN_DOCUMENTS(HARMLESS, FORWARDED),
    RETURN_TOKEN_STRS(HARMLESS, FORWARDED),
    TOKENS(HARMLESS, FORWARDED),
    TASK(HARMLESS, FORWARDED),
    OUTPUT_DIMENSION(HARMLESS, FORWARDED),
    EMBEDDING_TYPES(HARMLESS, FORWARDED),
    LABEL_TOKEN_IDS(HARMLESS, FORWARDED),
    APPLY_SOFTMAX(HARMLESS, FORWARDED),

    // Labels and hints.
    USER(HARMLESS, FORWARDED),
    METADATA(HARMLESS, FORWARDED),
    SAFETY_IDENTIFIER(HARMLESS, FORWARDED),
    SESSION_ID(HARMLESS, FORWARDED),
    SERVICE_TIER(HARMLESS, FORWARDED),
    STORE(HARMLESS, FORWARDED),
    PROMPT_CACHE_KEY(HARMLESS, FORWARDED),
    PROMPT_CACHE_OPTIONS(HARMLESS, FORWARDED),
    PROMPT_CACHE_RETENTION(HARMLESS, FORWARDED);

    enum Effect {
        HARMLESS,
        COST,
        HIDES_WORK,
        STEERS
    }

    /** A pool's {@code allow-fields} lets through a field that would be dropped or refused. */
    enum Handling {
        FORWARDED,
        READ,
        DROPPED,
        DROPPED_FROM_TENANTS,
        REFUSED_FROM_TENANTS
    }

    private static final Set<RequestField> IN_STREAM_OPTIONS = EnumSet.of(INCLUDE_USAGE, CONTINUOUS_USAGE_STATS);
    private static final Set<RequestField> IN_OPTIONS = EnumSet.range(NUM_PREDICT, USE_MLOCK);

    /** Java's case folding covers Go's, in which the Kelvin sign is a k and the long s an s. */
    private static final Map<String, RequestField> WATCHED = Collections.unmodifiableMap(Stream.of(values())
            .filter(field -> field.handling != FORWARDED)
            .collect(Collectors.toMap(
                    field -> field.key,
                    field -> field,
                    (one, other) -> one,
                    () -> new TreeMap<>(String.CASE_INSENSITIVE_ORDER))));

    final String key = name().toLowerCase(Locale.ROOT);
    private final Effect effect;
    private final Handling handling;

    RequestField(Effect effect, Handling handling) {
        this.effect = effect;
        this.handling = handling;
    }

    /** The names that {@code allow-fields} takes. */
    public static List<String> guardedKeys() {
        return Stream.of(values())
                .filter(RequestField::isGuarded)
                .map(field -> field.key)
                .toList();
    }

    /**
     * The field that a key names in any letter case, unless the gateway only forwards it.
     *
     * @param parent the field whose object holds the key; null at the top
     */
    static @Nullable RequestField watched(String key, @Nullable RequestField parent) {
        RequestField field = WATCHED.get(key);
        return field != null && field.parent() == parent ? field : null;
    }

    @Nullable
    RequestField parent() {
        return IN_OPTIONS.contains(this) ? OPTIONS : IN_STREAM_OPTIONS.contains(this) ? STREAM_OPTIONS : null;
    }

    /** Whether the key has this meaning in the given API. */
    boolean belongsTo(Api api) {
        return switch (this) {
            case OPTIONS -> api.isOllama();
            case DATA -> api == Api.POOLING;
            case NAME -> api == Api.OLLAMA_SHOW;
            default -> true;
        };
    }

    boolean isGuarded() {
        return handling != FORWARDED && handling != READ;
    }

    boolean isDropped(boolean fromTenant) {
        return handling == DROPPED || (fromTenant && handling == DROPPED_FROM_TENANTS);
    }

    boolean isRefusedFromTenants() {
        return handling == REFUSED_FROM_TENANTS;
    }

    String refusal() {
        return "'" + key + "' " + (effect == STEERS ? "steers a shared server" : "hides work from the meter")
                + ". Leave it out, or ask an operator to list it in the pool's 'allow-fields'.";
    }

    /** Whether some backend takes this field as the output cap of the given API. */
    boolean caps(Api api) {
        return switch (this) {
            case MAX_TOKENS -> api.hasChoices() || api == Api.MESSAGES;
            case MAX_COMPLETION_TOKENS -> api.hasChoices();
            case MAX_OUTPUT_TOKENS -> api == Api.RESPONSES;
            case N_PREDICT -> !api.isOllama();
            case NUM_PREDICT -> api.isOllama();
            default -> false;
        };
    }

    /** Only llama.cpp knows {@code n_predict}, and vLLM's completions ignore {@code max_completion_tokens}. */
    boolean isWidelyObeyed(Api api) {
        return this != N_PREDICT && (this != MAX_COMPLETION_TOKENS || api != Api.COMPLETIONS);
    }
}
