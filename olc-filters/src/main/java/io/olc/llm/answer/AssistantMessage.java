package io.olc.llm.answer;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** An assistant message in the making. */
abstract sealed class AssistantMessage permits ChatMessage, AnthropicMessage {
    /** A tool's input chooses its own keys, so none is remembered, and its numbers keep every digit. */
    static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                    .build())
            .enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    /** The least that a tool call or a block takes in a message. */
    static final int PART_BYTES = 16;

    /** Characters held so far, which bounds memory before the message's size in bytes is known. */
    long size;

    abstract void readDocument(JsonNode document);

    abstract void readEvent(JsonNode event);

    /** Null if the response had no message. */
    abstract @Nullable ObjectNode message();

    /** Backends parse past tool calls, so arguments that are cut short or malformed would fail every later turn. */
    static @Nullable ObjectNode wellFormed(CharSequence arguments) {
        try {
            return JSON.readTree(arguments.toString()) instanceof ObjectNode object ? object : null;
        } catch (JacksonException malformed) {
            return null;
        }
    }

    final void append(StringBuilder text, JsonNode piece) {
        if (piece.isString()) {
            text.append(piece.stringValue());
            size += piece.stringValue().length();
        }
    }
}
