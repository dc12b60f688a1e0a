package io.olc.app.mock;

import io.olc.app.mock.engine.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Reads one prompt as {@link Words}. A block's id is the hash of the salt and of every token up to the block's end. */
final class Tokenizer {
    private static final List<String> MEDIA_TYPES =
            List.of("image", "image_url", "input_image", "input_audio", "audio_url", "video_url");
    private static final List<String> LABELS = List.of("type", "role");

    private final List<Long> blocks = new ArrayList<>();
    private long hash;
    private int tokens;

    Tokenizer(long salt) {
        hash = salt;
    }

    Prompt prompt() {
        return new Prompt(tokens, List.copyOf(blocks));
    }

    /** A list of messages, or a string that stands for one. */
    Tokenizer addMessages(JsonNode messages) {
        for (JsonNode message : messages.isString() ? List.of(messages) : messages) {
            addTokens(Words.MESSAGE_OVERHEAD, message.path("role").hashCode());
            add(message);
        }
        return this;
    }

    /** The words of every string under the node, but for roles and types. A number is one token, as a token id is. */
    Tokenizer add(JsonNode node) {
        JsonNode type = node.path("type");
        if (node.isString()) {
            addWords(node.stringValue());
        } else if (node.isNumber()) {
            addTokens(1, node.hashCode());
        } else if (node.isArray()) {
            node.forEach(this::add);
        } else if (type.isString() && MEDIA_TYPES.contains(type.stringValue())) {
            addTokens(Words.MEDIA_TOKENS, node.hashCode());
        } else {
            for (Map.Entry<String, JsonNode> field : node.properties()) {
                if (!(field.getValue().isString() && LABELS.contains(field.getKey()))) {
                    add(field.getValue());
                }
            }
        }
        return this;
    }

    private void addWords(String text) {
        boolean inWord = false;
        for (int i = 0; i <= text.length(); i++) {
            boolean letter = i < text.length() && text.charAt(i) > ' ';
            if (letter) {
                mix(text.charAt(i));
            } else if (inWord) {
                addTokens(1, ' ');
            }
            inWord = letter;
        }
    }

    private void addTokens(int count, int id) {
        for (int i = 0; i < count; i++) {
            mix(id);
            if (++tokens % Engine.BLOCK_TOKENS == 0) {
                blocks.add(hash);
            }
        }
    }

    private void mix(int value) {
        hash = hash * 1_000_003 + value;
    }
}
