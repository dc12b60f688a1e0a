package io.olc.llm;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The request fields that the gateway and the backend must read alike. */
enum Setting {
    MODEL,
    STREAM,
    STREAM_OPTIONS,
    N,
    N_CMPL,
    MAX_TOKENS,
    MAX_COMPLETION_TOKENS,
    MAX_OUTPUT_TOKENS,
    N_PREDICT,
    BACKGROUND,
    PRIORITY,
    LORA_PATH,
    OPTIONS,
    INCLUDE_USAGE,
    CONTINUOUS_USAGE_STATS,
    NUM_PREDICT;

    static final List<Setting> AT_TOP = List.copyOf(EnumSet.range(MODEL, OPTIONS));
    static final List<Setting> IN_STREAM_OPTIONS = List.of(INCLUDE_USAGE, CONTINUOUS_USAGE_STATS);
    static final List<Setting> IN_OPTIONS = List.of(NUM_PREDICT);

    final String key = name().toLowerCase(Locale.ROOT);

    /** Java's case folding covers Go's, in which the Kelvin sign is a k and the long s an s. */
    static @Nullable Setting inAnyCase(String key, List<Setting> among) {
        for (int i = 0; i < among.size(); i++) {
            if (among.get(i).key.equalsIgnoreCase(key)) {
                return among.get(i);
            }
        }
        return null;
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
        return this != N_PREDICT && (this != MAX_COMPLETION_TOKENS || api == Api.CHAT);
    }
}
