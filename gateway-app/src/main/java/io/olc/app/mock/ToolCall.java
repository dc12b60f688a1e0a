package io.olc.app.mock;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A call of one of the request's tools, with the answer's text as its one argument. */
record ToolCall(String id, String name, String parameter) {
    /** Null if the answer is plain text: there is no tool to call, or the conversation ends with a tool's result. */
    static @Nullable ToolCall of(MockRequest request, String messagesField) {
        JsonNode choice = request.body().path("tool_choice");
        String mode = text(choice.isObject() ? choice.path("type") : choice);
        List<JsonNode> tools = request.body()
                .path("tools")
                .valueStream()
                .map(ToolCall::function)
                .filter(tool -> !text(tool.path("name")).isEmpty())
                .toList();
        boolean optional = mode.isEmpty() || mode.equals("auto");
        if (tools.isEmpty() || mode.equals("none") || (optional && endsWithResult(request.required(messagesField)))) {
            return null;
        }
        String wanted = text(function(choice).path("name"));
        JsonNode tool = tools.stream()
                .filter(each -> wanted.isEmpty() || wanted.equals(text(each.path("name"))))
                .findFirst()
                .orElseThrow(() -> Rejection.badRequest("`tool_choice` does not match any of the `tools`."));
        JsonNode schema = tool.has("input_schema") ? tool.path("input_schema") : tool.path("parameters");
        String parameter =
                schema.path("properties").propertyNames().stream().findFirst().orElse("text");
        return new ToolCall("chatcmpl-tool-" + request.serial(), text(tool.path("name")), parameter);
    }

    Map<String, String> input(int tokens) {
        return Map.of(parameter, Words.text(tokens));
    }

    String arguments(int tokens) {
        return Json.text(input(tokens));
    }

    /** One token's part of {@link #arguments}. */
    String argumentsPiece(int position, int tokens) {
        String opening = position == 0 ? "{" + Json.text(parameter) + ":\"" : "";
        return opening + Words.token(position) + (position == tokens - 1 ? "\"}" : "");
    }

    /** Only chat completions nest it. */
    private static JsonNode function(JsonNode tool) {
        return tool.has("function") ? tool.path("function") : tool;
    }

    private static boolean endsWithResult(JsonNode messages) {
        JsonNode last = messages.path(messages.size() - 1);
        return text(last.path("role")).equals("tool")
                || text(last.path("type")).equals("function_call_output")
                || text(last.at("/content/0/type")).equals("tool_result");
    }

    private static String text(JsonNode node) {
        return node.isString() ? node.stringValue() : "";
    }
}
