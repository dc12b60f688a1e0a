package io.olc.app.mock;

import static io.olc.app.mock.Json.object;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** OpenAI's chat completions and plain completions, which differ only in their choices. */
final class CompletionReply implements Reply.Streamable {
    private final Request request;
    private final boolean chat;
    private final Work work;
    private final boolean streamed;
    private final boolean finalUsage;
    private final boolean continuousUsage;

    private CompletionReply(Request request, boolean chat, List<Integer> prompts, String... caps) {
        this.request = request;
        this.chat = chat;
        work = request.work(prompts, request.count("/n").orElse(1), request.count(caps));
        streamed = request.flag("/stream", false);
        if (!streamed && !request.body().path("stream_options").isEmpty()) {
            throw Rejection.badRequest("Stream options can only be defined when `stream=True`.");
        }
        finalUsage = streamed && request.flag("/stream_options/include_usage", false);
        continuousUsage = finalUsage && request.flag("/stream_options/continuous_usage_stats", false);
    }

    static Reply chat(Request request) {
        List<Integer> prompt = List.of(request.conversationTokens("messages"));
        return new CompletionReply(request, true, prompt, "/max_completion_tokens", "/max_tokens");
    }

    static Reply plain(Request request) {
        return new CompletionReply(request, false, request.prompts("prompt"), "/max_tokens");
    }

    @Override
    public Work work() {
        return work;
    }

    @Override
    public boolean streamed() {
        return streamed;
    }

    @Override
    public Object whole() {
        String text = Words.text(work.outputTokens());
        Object content = chat ? object("role", "assistant", "content", text, "refusal", null) : text;
        List<Object> choices = IntStream.range(0, work.choices())
                .mapToObj(index -> choice(index, chat ? "message" : "text", content, work.finishReason()))
                .toList();
        return Json.with(envelope(choices), "usage", usage(work.totalInput(), work.totalOutput()));
    }

    @Override
    public String events(Token token) {
        int generated = token.position() + 1;
        String text = Words.token(token.position());
        String reason = generated == work.outputTokens() ? work.finishReason() : null;
        String chunk = chunk(token.choice(), chat ? object("content", text) : text, reason, generated);
        return chat && generated == 1
                ? chunk(token.choice(), object("role", "assistant", "content", ""), null, 0) + chunk
                : chunk;
    }

    @Override
    public String closing() {
        String totals = finalUsage
                ? event(Json.with(envelope(List.of()), "usage", usage(work.totalInput(), work.totalOutput())))
                : "";
        return totals + "data: [DONE]\n\n";
    }

    private String chunk(int index, Object content, @Nullable String reason, int generated) {
        var chunk = envelope(List.of(choice(index, chat ? "delta" : "text", content, reason)));
        if (continuousUsage) {
            chunk.put("usage", usage(work.promptTokensOf(index), generated));
        }
        return event(chunk);
    }

    private Map<String, @Nullable Object> envelope(List<Object> choices) {
        String id = (chat ? "chatcmpl-" : "cmpl-") + request.serial();
        String chatKind = streamed ? "chat.completion.chunk" : "chat.completion";
        var head = object("id", id, "object", chat ? chatKind : "text_completion", "created", request.created());
        return Json.with(head, "model", request.model(), "choices", choices);
    }

    private static Object choice(int index, String field, Object content, @Nullable String reason) {
        return object("index", index, field, content, "logprobs", null, "finish_reason", reason);
    }

    private static Object usage(int input, int output) {
        return object("prompt_tokens", input, "total_tokens", input + output, "completion_tokens", output);
    }

    private static String event(Object data) {
        return "data: " + Json.text(data) + "\n\n";
    }
}
