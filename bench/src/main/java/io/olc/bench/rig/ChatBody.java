package io.olc.bench.rig;

import io.olc.app.mock.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/** The ways to ask for a chat completion. */
public enum ChatBody {
    UNSTREAMED,
    /** The gateway has to ask for the usage itself, and remove it from the answer. */
    STREAMED,
    STREAMED_WITH_USAGE;

    public static final String PATH = "/v1/chat/completions";

    /** One message of one word. */
    public static final int LEAST_INPUT_TOKENS = Words.MESSAGE_OVERHEAD + 1;

    /** A call that the mock counts as exactly this many tokens. */
    public String json(String model, TokenTotals tokens) {
        String prompt = Words.text(Math.toIntExact(tokens.input()) - Words.MESSAGE_OVERHEAD);
        var body = new LinkedHashMap<String, Object>();
        body.put("model", model);
        body.put("messages", List.of(Map.of("role", "user", "content", prompt)));
        body.put("max_tokens", tokens.output());
        if (this != UNSTREAMED) {
            body.put("stream", true);
        }
        if (this == STREAMED_WITH_USAGE) {
            body.put("stream_options", Map.of("include_usage", true));
        }
        return JsonMapper.shared().writeValueAsString(body);
    }
}
