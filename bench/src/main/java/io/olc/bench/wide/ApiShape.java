package io.olc.bench.wide;

import io.olc.bench.rig.Gateway;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The APIs that the gateway meters, each with what ends its answer and its stream. */
enum ApiShape {
    CHAT("/v1/chat/completions", "total_tokens", "[DONE]"),
    COMPLETIONS("/v1/completions", "total_tokens", "[DONE]"),
    RESPONSES("/v1/responses", "total_tokens", "total_tokens"),
    MESSAGES("/v1/messages", "output_tokens", "message_stop"),
    OLLAMA_CHAT("/api/chat", "eval_count", "eval_count"),
    OLLAMA_GENERATE("/api/generate", "eval_count", "eval_count"),
    COUNT_TOKENS("/v1/messages/count_tokens", "input_tokens", null),
    EMBEDDINGS("/v1/embeddings", "total_tokens", null),
    OLLAMA_EMBED("/api/embed", "prompt_eval_count", null),
    RERANK("/v1/rerank", "relevance_score", null),
    SCORE("/v1/score", "total_tokens", null);

    /** A prompt of so many texts of 1 KB, and an answer of so many tokens. */
    enum Size {
        SMALL(1, 16),
        LARGE(99, 500);

        final int texts;
        final int outputTokens;

        Size(int texts, int outputTokens) {
            this.texts = texts;
            this.outputTokens = outputTokens;
        }
    }

    static final String MODEL = "llama";
    static final int TEXT_CHARACTERS = 1000;

    private final String path;
    private final String end;
    private final @Nullable String streamEnd;

    ApiShape(String path, String end, @Nullable String streamEnd) {
        this.path = path;
        this.end = end;
        this.streamEnd = streamEnd;
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    boolean streams() {
        return streamEnd != null;
    }

    /** A call by the first tenant. */
    RawRequest ask(URI base, Prose prose, Size size, boolean stream) {
        List<String> texts = IntStream.range(0, size.texts)
                .mapToObj(i -> prose.take(TEXT_CHARACTERS))
                .toList();
        Map<String, Object> cap = Map.of("num_predict", size.outputTokens);
        var body = new HashMap<String, Object>(
                switch (this) {
                    case CHAT, MESSAGES -> Map.of("messages", messages(texts), "max_tokens", size.outputTokens);
                    case COMPLETIONS -> Map.of("prompt", String.join("", texts), "max_tokens", size.outputTokens);
                    case RESPONSES -> Map.of("input", messages(texts), "max_output_tokens", size.outputTokens);
                    case OLLAMA_CHAT -> Map.of("messages", messages(texts), "options", cap);
                    case OLLAMA_GENERATE -> Map.of("prompt", String.join("", texts), "options", cap);
                    case COUNT_TOKENS -> Map.of("messages", messages(texts));
                    case EMBEDDINGS, OLLAMA_EMBED -> Map.of("input", texts);
                    case RERANK -> Map.of("query", "Which?", "documents", texts);
                    case SCORE -> Map.of("text_1", "Which?", "text_2", texts);
                });
        body.put("model", MODEL);
        if (streams()) {
            body.put("stream", stream);
        }
        return RawRequest.post(URI.create(base + path), body, stream && streamEnd != null ? streamEnd : end)
                .by(Gateway.AUTHORIZATION);
    }

    static List<Map<String, String>> messages(List<String> texts) {
        var messages = new ArrayList<Map<String, String>>();
        for (String text : texts) {
            messages.add(Map.of("role", messages.size() % 2 == 0 ? "user" : "assistant", "content", text));
        }
        return messages;
    }
}
