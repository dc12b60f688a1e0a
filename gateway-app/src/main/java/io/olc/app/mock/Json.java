package io.olc.app.mock;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads requests and writes replies. */
final class Json {
    private Json() {}

    static JsonNode readObject(byte[] bytes) {
        try {
            JsonNode node = JsonMapper.shared().readTree(bytes);
            if (!node.isObject()) {
                throw Rejection.badRequest("The body must be a JSON object.");
            }
            return node;
        } catch (JacksonException e) {
            throw Rejection.badRequest("The body is not JSON: " + e.getOriginalMessage());
        }
    }

    /** An object of alternating names and values, in that order. */
    static Map<String, @Nullable Object> object(@Nullable Object... pairs) {
        return with(new LinkedHashMap<>(), pairs);
    }

    /** Adds to an object, and returns it. */
    static Map<String, @Nullable Object> with(Map<String, @Nullable Object> object, @Nullable Object... pairs) {
        for (int i = 0; i < pairs.length; i += 2) {
            object.put(String.valueOf(pairs[i]), pairs[i + 1]);
        }
        return object;
    }

    static String text(Object value) {
        return JsonMapper.shared().writeValueAsString(value);
    }

    static byte[] bytes(Object value) {
        return JsonMapper.shared().writeValueAsBytes(value);
    }

    /** A server-sent event that is named after its type, as in the Responses and Messages APIs. */
    static String typedEvent(String type, Map<String, @Nullable Object> fields) {
        Map<String, @Nullable Object> data = object("type", type);
        data.putAll(fields);
        return "event: " + type + "\ndata: " + text(data) + "\n\n";
    }
}
