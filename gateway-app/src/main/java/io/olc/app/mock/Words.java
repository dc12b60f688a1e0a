package io.olc.app.mock;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** The mock's tokenizer: a token is a word, so that a client can write a prompt of any exact length. */
public final class Words {
    /** What each message of a conversation costs besides its words, as a chat template would. */
    public static final int MESSAGE_OVERHEAD = 4;

    /** What an image, or a clip of audio or video, costs. */
    public static final int MEDIA_TOKENS = 256;

    private static final List<String> MEDIA_TYPES =
            List.of("image", "image_url", "input_image", "input_audio", "audio_url", "video_url");

    private static final List<String> SCRIPT = List.of(("This answer comes from a simulated model, so it says the same"
                    + " thing whatever you ask. Each word is one token, and the gateway counts every one of them as"
                    + " it goes by.")
            .split(" "));

    private Words() {}

    /** A text of exactly this many tokens; also the answer of that length. */
    public static String text(int tokens) {
        var text = new StringBuilder();
        for (int position = 0; position < tokens; position++) {
            text.append(position == 0 ? "" : " ").append(word(position));
        }
        return text.toString();
    }

    /** One token of {@link #text}, with the space before it. */
    static String token(int position) {
        return position == 0 ? word(0) : " " + word(position);
    }

    private static String word(int position) {
        return SCRIPT.get(position % SCRIPT.size());
    }

    /** The tokens of a conversation: a list of messages, or a string that stands for one. */
    static int inMessages(JsonNode messages) {
        if (messages.isString()) {
            return MESSAGE_OVERHEAD + in(messages);
        }
        int tokens = 0;
        for (JsonNode message : messages) {
            tokens += MESSAGE_OVERHEAD + in(message);
        }
        return tokens;
    }

    /** The words of every string under the node, but for roles and types. A number is one token, as a token id is. */
    static int in(JsonNode node) {
        if (node.isString()) {
            return in(node.stringValue());
        }
        if (node.isNumber()) {
            return 1;
        }
        JsonNode type = node.path("type");
        if (type.isString() && MEDIA_TYPES.contains(type.stringValue())) {
            return MEDIA_TOKENS;
        }
        int tokens = 0;
        for (JsonNode child : node) {
            tokens += in(child);
        }
        return tokens - labelTokens(type) - labelTokens(node.path("role"));
    }

    private static int labelTokens(JsonNode label) {
        return label.isString() ? in(label.stringValue()) : 0;
    }

    private static int in(String text) {
        int words = 0;
        boolean inWord = false;
        for (int i = 0; i < text.length(); i++) {
            boolean letter = text.charAt(i) > ' ';
            if (letter && !inWord) {
                words++;
            }
            inWord = letter;
        }
        return words;
    }
}
