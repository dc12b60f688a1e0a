package io.olc.app.mock;

import static io.olc.app.mock.Json.object;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** OpenAI's Responses API. */
final class ResponsesReply implements Reply.Streamable {
    private final MockRequest request;
    private final Work work;
    private final @Nullable ToolCall tool;
    private int eventsSent;

    ResponsesReply(MockRequest request) {
        this.request = request;
        work = request.work(List.of(request.conversation("input")), 1, request.count("/max_output_tokens"));
        tool = ToolCall.of(request, "input");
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
        var response = response(status(), List.of(finishedItem()));
        response.put("incomplete_details", cut() ? object("reason", "max_output_tokens") : null);
        var usage = object("input_tokens", work.totalInput(), "output_tokens", work.totalOutput());
        usage.put("total_tokens", work.totalInput() + work.totalOutput());
        usage.put("input_tokens_details", object("cached_tokens", work.cachedInput(), "cache_write_tokens", 0));
        usage.put("output_tokens_details", object("reasoning_tokens", 0));
        return Json.with(response, "usage", usage);
    }

    @Override
    public String opening() {
        Object response = response("in_progress", List.of());
        return event("created", "response", response) + event("in_progress", "response", response);
    }

    @Override
    public String events(MockToken token) {
        if (tool != null) {
            String added = token.position() > 0
                    ? ""
                    : event("output_item.added", "output_index", 0, "item", callItem(tool, "in_progress", ""));
            return added + argumentsEvent("delta", "delta", tool.argumentsPiece(token.position(), work.outputTokens()));
        }
        String start = token.position() > 0
                ? ""
                : event("output_item.added", "output_index", 0, "item", item("in_progress", List.of()))
                        + partEvent("content_part.added", "part", part(""));
        return start + partEvent("output_text.delta", "delta", Words.token(token.position()), "logprobs", List.of());
    }

    @Override
    public String closing() {
        String text = Words.text(work.outputTokens());
        String contentDone = tool != null
                ? argumentsEvent("done", "name", tool.name(), "arguments", tool.arguments(work.outputTokens()))
                : partEvent("output_text.done", "text", text, "logprobs", List.of())
                        + partEvent("content_part.done", "part", part(text));
        return contentDone
                + event("output_item.done", "output_index", 0, "item", finishedItem())
                + event(status(), "response", whole());
    }

    private boolean cut() {
        return work.capped() && tool == null;
    }

    private String status() {
        return cut() ? "incomplete" : "completed";
    }

    private Map<String, @Nullable Object> response(String status, List<Object> output) {
        var response = object("id", "resp_" + request.serial(), "object", "response", "created_at", request.created());
        Json.with(response, "model", request.model(), "status", status, "output", output, "usage", null);
        return Json.with(response, "parallel_tool_calls", true, "tool_choice", "auto", "tools", List.of());
    }

    private Object finishedItem() {
        return tool == null
                ? item("completed", List.of(part(Words.text(work.outputTokens()))))
                : callItem(tool, "completed", tool.arguments(work.outputTokens()));
    }

    private Object callItem(ToolCall call, String status, String arguments) {
        var item = object("id", itemId(), "type", "function_call", "status", status);
        return Json.with(item, "call_id", call.id(), "name", call.name(), "arguments", arguments);
    }

    private String argumentsEvent(String stage, Object... fields) {
        return numbered(
                "function_call_arguments." + stage, Json.with(object("item_id", itemId(), "output_index", 0), fields));
    }

    private Object item(String status, List<Object> content) {
        return object("id", itemId(), "type", "message", "role", "assistant", "status", status, "content", content);
    }

    private String itemId() {
        return (tool == null ? "msg_" : "fc_") + request.serial();
    }

    private static Object part(String text) {
        return object("type", "output_text", "text", text, "annotations", List.of());
    }

    private String partEvent(String type, Object... fields) {
        return numbered(type, Json.with(object("item_id", itemId(), "output_index", 0, "content_index", 0), fields));
    }

    private String event(String type, Object... fields) {
        return numbered(type, object(fields));
    }

    private String numbered(String type, Map<String, @Nullable Object> fields) {
        return Json.typedEvent("response." + type, Json.with(fields, "sequence_number", eventsSent++));
    }
}
