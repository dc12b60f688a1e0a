package io.olc.app.mock;

import static io.olc.app.mock.Json.object;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** OpenAI's chat completions and plain completions, which differ only in their choices. */
final class CompletionReply implements Reply.Streamable {
    private static final int DEFAULT_PLAIN_CAP = 16;

    private final MockRequest request;
    private final boolean chat;
    private final Work work;
    private final @Nullable ToolCall tool;
    private final boolean streamed;
    private final boolean finalUsage;
    private final boolean continuousUsage;

    private CompletionReply(MockRequest request, boolean chat, List<Prompt> prompts, OptionalInt cap) {
        this.request = request;
        this.chat = chat;
        work = request.work(prompts, request.count("/n").orElse(1), cap);
        JsonNode temperature = request.body().path("temperature");
        if (work.n() > 1 && temperature.isNumber() && temperature.asDouble(1) == 0) {
            throw Rejection.badRequest("n must be 1 when using greedy sampling, got " + work.n() + ".");
        }
        tool = chat ? ToolCall.of(request, "messages") : null;
        streamed = request.flag("/stream", false);
        if (!streamed && !request.body().path("stream_options").isEmpty()) {
            throw Rejection.badParameter("stream_options", "Stream options can only be defined when `stream=True`.");
        }
        finalUsage = streamed && request.flag("/stream_options/include_usage", false);
        continuousUsage = finalUsage && request.flag("/stream_options/continuous_usage_stats", false);
    }

    static Reply chat(MockRequest request) {
        List<Prompt> prompt = List.of(request.conversation("messages"));
        return new CompletionReply(request, true, prompt, request.count("/max_completion_tokens", "/max_tokens"));
    }

    static Reply plain(MockRequest request) {
        boolean cutByDefault = !request.body().has("max_tokens") && request.defaultOutputTokens() > DEFAULT_PLAIN_CAP;
        OptionalInt cap = cutByDefault ? OptionalInt.of(DEFAULT_PLAIN_CAP) : request.count("/max_tokens");
        return new CompletionReply(request, false, request.prompts("prompt"), cap);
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
        Object content = chat ? message() : Words.text(work.outputTokens());
        List<Object> choices = IntStream.range(0, work.choices())
                .mapToObj(index -> choice(index, chat ? "message" : "text", content, finishReason()))
                .toList();
        return Json.with(envelope(choices), "usage", totalUsage());
    }

    @Override
    public String events(MockToken token) {
        int generated = token.position() + 1;
        String reason = generated == work.outputTokens() ? finishReason() : null;
        String chunk = chunk(
                token.choice(), chat ? delta(token.position()) : Words.token(token.position()), reason, generated);
        return chat && generated == 1
                ? chunk(token.choice(), object("role", "assistant", "content", ""), null, 0) + chunk
                : chunk;
    }

    @Override
    public String closing() {
        String totals = finalUsage ? event(Json.with(envelope(List.of()), "usage", totalUsage())) : "";
        return totals + "data: [DONE]\n\n";
    }

    private Object message() {
        if (tool == null) {
            return object("role", "assistant", "content", Words.text(work.outputTokens()), "refusal", null);
        }
        Object function = object("name", tool.name(), "arguments", tool.arguments(work.outputTokens()));
        Object call = object("id", tool.id(), "type", "function", "function", function);
        return object("role", "assistant", "content", null, "refusal", null, "tool_calls", List.of(call));
    }

    private Object delta(int position) {
        if (tool == null) {
            return object("content", Words.token(position));
        }
        var function = object("arguments", tool.argumentsPiece(position, work.outputTokens()));
        var call = object("index", 0, "function", function);
        if (position == 0) {
            function.put("name", tool.name());
            Json.with(call, "id", tool.id(), "type", "function");
        }
        return object("content", null, "tool_calls", List.of(call));
    }

    private String finishReason() {
        return tool == null ? work.finishReason() : "tool_calls";
    }

    private Object totalUsage() {
        var usage = usage(work.totalInput(), work.totalOutput());
        return work.cachedInput() == 0
                ? usage
                : Json.with(usage, "prompt_tokens_details", object("cached_tokens", work.cachedInput()));
    }

    private String chunk(int index, Object content, @Nullable String reason, int generated) {
        var chunk = envelope(List.of(choice(index, chat ? "delta" : "text", content, reason)));
        if (continuousUsage) {
            chunk.put("usage", usage(work.promptOf(index).tokens(), generated));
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

    private static Map<String, @Nullable Object> usage(int input, int output) {
        return object("prompt_tokens", input, "total_tokens", input + output, "completion_tokens", output);
    }

    private static String event(Object data) {
        return "data: " + Json.text(data) + "\n\n";
    }
}
