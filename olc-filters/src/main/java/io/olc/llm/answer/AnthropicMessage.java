package io.olc.llm.answer;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The answer of a Messages call. */
final class AnthropicMessage extends AssistantMessage {
    private static final String INPUT = "partial_json";
    private static final List<String> GROWING = List.of("text", "thinking", "signature", INPUT);

    /** The API refuses a past message with no block. */
    private static final String NOTHING_SAID = "(no content)";

    private record Block(ObjectNode start, Map<String, StringBuilder> added) {}

    private final Map<Integer, Block> blocks = new TreeMap<>();
    private boolean begun;

    @Override
    void readDocument(JsonNode document) {
        begun = document.path("content").isArray();
        document.path("content").forEach(block -> open(blocks.size(), block));
    }

    @Override
    void readEvent(JsonNode event) {
        int index = event.path("index").asInt(0);
        switch (event.path("type").asString("")) {
            case "message_start" -> begun = true;
            case "content_block_start" -> open(index, event.path("content_block"));
            case "content_block_delta" -> extend(index, event.path("delta"));
            default -> {}
        }
    }

    private void open(int index, JsonNode start) {
        if (start instanceof ObjectNode block) {
            size += block.toString().length();
            blocks.put(index, new Block(block, new LinkedHashMap<>()));
        }
    }

    private void extend(int index, JsonNode delta) {
        Block block = blocks.get(index);
        for (String key : GROWING) {
            if (block != null && delta.has(key)) {
                append(block.added.computeIfAbsent(key, unused -> new StringBuilder()), delta.path(key));
            }
        }
    }

    @Override
    @Nullable
    ObjectNode message() {
        if (!begun && blocks.isEmpty()) {
            return null;
        }
        ObjectNode message = JSON.createObjectNode().put("role", "assistant");
        for (Block block : blocks.values()) {
            ObjectNode whole = block.start.deepCopy();
            block.added.forEach((key, text) -> {
                if (!key.equals(INPUT)) {
                    whole.put(key, whole.path(key).asString("") + text);
                } else if (!text.toString().isBlank()) {
                    whole.set("input", Objects.requireNonNullElseGet(wellFormed(text), JSON::createObjectNode));
                }
            });
            // The API refuses an empty text block.
            if (!whole.has("text") || !whole.path("text").asString("").isEmpty()) {
                message.withArrayProperty("content").add(whole);
            }
        }
        if (!message.has("content")) {
            message.putArray("content").addObject().put("type", "text").put("text", NOTHING_SAID);
        }
        return message;
    }
}
