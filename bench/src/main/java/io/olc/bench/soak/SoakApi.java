package io.olc.bench.soak;

import io.olc.app.mock.Words;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.TokenTotals;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** The dialects in the mix. Their answers are read here without any of the gateway's code. */
enum SoakApi {
    CHAT(ChatBody.PATH),
    CHAT_WITH_USAGE(ChatBody.PATH),
    COMPLETIONS("/v1/completions"),
    RESPONSES("/v1/responses"),
    MESSAGES("/v1/messages"),
    OLLAMA("/api/chat"),
    EMBEDDINGS("/v1/embeddings");

    static final List<SoakApi> GENERATING = List.of(CHAT, CHAT_WITH_USAGE, COMPLETIONS, RESPONSES, MESSAGES, OLLAMA);
    /** These report their usage, without which a turn's input is unknown. */
    static final List<SoakApi> WITH_HISTORY = List.of(CHAT_WITH_USAGE, MESSAGES);

    private static final Pattern INPUT = Pattern.compile("\"(?:prompt_tokens|input_tokens|prompt_eval_count)\":(\\d+)");
    private static final Pattern OUTPUT = Pattern.compile("\"(?:completion_tokens|output_tokens|eval_count)\":(\\d+)");
    private static final Pattern ERROR = Pattern.compile("\"error\":[{\"]|event: error");

    final String path;

    SoakApi(String path) {
        this.path = path;
    }

    /** A call that the mock counts as exactly this many tokens. */
    byte[] body(String model, TokenTotals tokens, boolean stream) {
        boolean bare = this == COMPLETIONS || this == EMBEDDINGS;
        String prompt = Words.text(Math.toIntExact(tokens.input()) - (bare ? 0 : Words.MESSAGE_OVERHEAD));
        var messages = List.of(Map.of("role", "user", "content", prompt));
        var body = new HashMap<String, Object>(
                switch (this) {
                    case CHAT, CHAT_WITH_USAGE, MESSAGES -> Map.of("messages", messages, "max_tokens", tokens.output());
                    case COMPLETIONS -> Map.of("prompt", prompt, "max_tokens", tokens.output());
                    case RESPONSES -> Map.of("input", messages, "max_output_tokens", tokens.output());
                    case OLLAMA -> Map.of("messages", messages, "options", Map.of("num_predict", tokens.output()));
                    case EMBEDDINGS -> Map.of("input", prompt);
                });
        body.put("model", model);
        body.put("stream", stream);
        if (stream && this == CHAT_WITH_USAGE) {
            body.put("stream_options", Map.of("include_usage", true));
        }
        return JsonMapper.shared().writeValueAsBytes(body);
    }

    /** The backend's last count in an answer, if it has any. */
    static @Nullable TokenTotals reportedIn(String answer) {
        long input = last(INPUT, answer);
        return input == 0 ? null : new TokenTotals(input, last(OUTPUT, answer));
    }

    static boolean hasError(String answer) {
        return ERROR.matcher(answer).find();
    }

    private static long last(Pattern count, String answer) {
        return count.matcher(answer)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .reduce(0, (earlier, later) -> later);
    }
}
