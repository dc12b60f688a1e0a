package io.olc.app.mock;

import static io.olc.app.mock.Json.object;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Anthropic's Messages API. */
final class MessagesReply implements Reply.Streamable {
    private final MockRequest request;
    private final Work work;
    private final @Nullable ToolCall tool;

    MessagesReply(MockRequest request) {
        this.request = request;
        work = request.work(List.of(request.conversation("messages")), 1, request.count("/max_tokens"));
        tool = ToolCall.of(request, "messages");
    }

    static Object countTokens(MockRequest request) {
        return object("input_tokens", request.conversation("messages").tokens());
    }

    @Override
    public Work work() {
        return work;
    }

    @Override
    public boolean streamed() {
        return request.flag("/stream", false);
    }

    @Override
    public Object whole() {
        return message(List.of(block(work.outputTokens())), stopReason(), work.outputTokens());
    }

    @Override
    public String events(MockToken token) {
        String start = token.position() > 0
                ? ""
                : event("message_start", "message", message(List.of(), null, 0))
                        + event("content_block_start", "index", 0, "content_block", block(0));
        Object delta = tool == null
                ? object("type", "text_delta", "text", Words.token(token.position()))
                : object(
                        "type",
                        "input_json_delta",
                        "partial_json",
                        tool.argumentsPiece(token.position(), work.outputTokens()));
        return start + event("content_block_delta", "index", 0, "delta", delta);
    }

    @Override
    public String closing() {
        Object delta = object("stop_reason", stopReason(), "stop_sequence", null);
        return event("content_block_stop", "index", 0)
                + event("message_delta", "delta", delta, "usage", usage(work.outputTokens()))
                + event("message_stop");
    }

    private Object message(List<Object> content, @Nullable String stopReason, int outputTokens) {
        var message = object("id", "msg_" + request.serial(), "type", "message", "role", "assistant");
        Json.with(message, "model", request.model(), "content", content);
        return Json.with(message, "stop_reason", stopReason, "stop_sequence", null, "usage", usage(outputTokens));
    }

    private Object usage(int outputTokens) {
        var usage = object("input_tokens", work.totalInput() - work.cachedInput(), "output_tokens", outputTokens);
        return Json.with(usage, "cache_creation_input_tokens", 0, "cache_read_input_tokens", work.cachedInput());
    }

    private String stopReason() {
        if (tool != null) {
            return "tool_use";
        }
        return work.capped() ? "max_tokens" : "end_turn";
    }

    private Object block(int tokens) {
        if (tool == null) {
            return object("type", "text", "text", Words.text(tokens));
        }
        Object input = tokens == 0 ? object() : tool.input(tokens);
        return object("type", "tool_use", "id", tool.id(), "name", tool.name(), "input", input);
    }

    private static String event(String type, Object... fields) {
        return Json.typedEvent(type, object(fields));
    }
}
