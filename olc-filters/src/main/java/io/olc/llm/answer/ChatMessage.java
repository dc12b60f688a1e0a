package io.olc.llm.answer;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** The answer of a chat completion. */
final class ChatMessage extends AssistantMessage {
    private static final class ToolCall {
        final StringBuilder id = new StringBuilder();
        final StringBuilder name = new StringBuilder();
        final StringBuilder arguments = new StringBuilder();
    }

    private final StringBuilder content = new StringBuilder();
    private final StringBuilder refusal = new StringBuilder();
    private final Map<String, StringBuilder> reasoning =
            new TreeMap<>(Map.of("reasoning", new StringBuilder(), "reasoning_content", new StringBuilder()));
    private final Map<Integer, ToolCall> toolCalls = new TreeMap<>();
    private boolean begun;

    @Override
    void readDocument(JsonNode document) {
        read(document.path("choices").path(0).path("message"), false);
    }

    @Override
    void readEvent(JsonNode event) {
        read(event.path("choices").path(0).path("delta"), true);
    }

    private void read(JsonNode part, boolean indexed) {
        begun |= part.isObject();
        append(content, part.path("content"));
        append(refusal, part.path("refusal"));
        reasoning.forEach((key, text) -> append(text, part.path(key)));
        for (JsonNode piece : part.path("tool_calls")) {
            int unstated = piece.hasNonNull("id") ? toolCalls.size() : toolCalls.size() - 1;
            int index = indexed ? piece.path("index").asInt(unstated) : toolCalls.size();
            size += toolCalls.containsKey(index) ? 0 : PART_BYTES;
            ToolCall call = toolCalls.computeIfAbsent(index, unused -> new ToolCall());
            // Some servers repeat the id and the name in every delta.
            if (call.id.isEmpty()) {
                append(call.id, piece.path("id"));
            }
            JsonNode name = piece.path("function").path("name");
            if (name.isString() && !name.stringValue().contentEquals(call.name)) {
                append(call.name, name);
            }
            // TGI has given an unstreamed call's arguments as an object, where the API has a string.
            JsonNode arguments = piece.path("function").path("arguments");
            append(call.arguments, arguments.isObject() ? StringNode.valueOf(arguments.toString()) : arguments);
        }
    }

    @Override
    @Nullable
    ObjectNode message() {
        if (!begun) {
            return null;
        }
        ObjectNode message = JSON.createObjectNode().put("role", "assistant");
        message.put("content", content.isEmpty() && !toolCalls.isEmpty() ? null : content.toString());
        putIfAny(message, "refusal", refusal);
        if (!toolCalls.isEmpty()) {
            // Chat templates use past reasoning only between a tool call and its result.
            reasoning.forEach((key, text) -> putIfAny(message, key, text));
        }
        for (ToolCall call : toolCalls.values()) {
            String arguments = wellFormed(call.arguments) == null ? "{}" : call.arguments.toString();
            message.withArrayProperty("tool_calls")
                    .addObject()
                    .put("id", call.id.toString())
                    .put("type", "function")
                    .putObject("function")
                    .put("name", call.name.toString())
                    .put("arguments", arguments);
        }
        return message;
    }

    private static void putIfAny(ObjectNode message, String key, StringBuilder text) {
        if (!text.isEmpty()) {
            message.put(key, text.toString());
        }
    }
}
