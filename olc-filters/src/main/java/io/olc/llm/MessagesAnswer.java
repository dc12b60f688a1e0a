package io.olc.llm;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The answer of a Messages call. */
final class MessagesAnswer extends Answer {
    private static final String INPUT = "partial_json";
    private static final List<String> GROWING = List.of("text", "thinking", "signature", INPUT);

    private record Block(ObjectNode start, Map<String, StringBuilder> added) {}

    private final Map<Integer, Block> blocks = new TreeMap<>();

    @Override
    void readDocument(JsonNode document) {
        document.path("content").forEach(block -> open(blocks.size(), block));
    }

    @Override
    void readEvent(JsonNode event) {
        int index = event.path("index").asInt(0);
        switch (event.path("type").asString("")) {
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
        ObjectNode message = JSON.createObjectNode().put("role", "assistant");
        for (Block block : blocks.values()) {
            ObjectNode whole = block.start.deepCopy();
            block.added.forEach((key, text) -> {
                if (!key.equals(INPUT)) {
                    whole.put(key, whole.path(key).asString("") + text);
                } else if (!text.toString().isBlank()) {
                    whole.set("input", JSON.readTree(text.toString()));
                }
            });
            // The API refuses an empty text block, and a message with no block.
            if (!whole.has("text") || !whole.path("text").asString("").isEmpty()) {
                message.withArrayProperty("content").add(whole);
            }
        }
        return message.has("content") ? message : null;
    }
}
