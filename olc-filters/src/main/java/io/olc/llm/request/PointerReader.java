package io.olc.llm.request;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.JsonPointer;
import tools.jackson.core.JsonToken;

/** Finds the scalars at some JSON pointers, in a pass of its own so that requests without body tags pay nothing. */
final class PointerReader {
    /** A pointer, and the part of it that lies below the current value. */
    private record Search(String pointer, JsonPointer rest) {}

    private final BodyCursor cursor;
    private final Map<String, String> values = new HashMap<>();

    private PointerReader(BodyCursor cursor) {
        this.cursor = cursor;
    }

    static Map<String, String> read(byte[] body, Collection<String> pointers) {
        if (pointers.isEmpty()) {
            return Map.of();
        }
        List<Search> searches = new ArrayList<>(pointers.size());
        for (String pointer : pointers) {
            searches.add(new Search(pointer, JsonPointer.compile(pointer)));
        }
        try (BodyCursor cursor = new BodyCursor(body)) {
            PointerReader reader = new PointerReader(cursor);
            cursor.next();
            reader.visit(searches);
            return reader.values;
        }
    }

    private void visit(List<Search> searches) {
        if (searches.isEmpty()) {
            cursor.skipValue();
        } else if (cursor.token() == JsonToken.START_OBJECT) {
            visitMembers(searches);
        } else if (cursor.token() == JsonToken.START_ARRAY) {
            for (int index = 0; cursor.nextElement(); index++) {
                visit(below(searches, Integer.toString(index)));
            }
        } else if (cursor.token() != JsonToken.VALUE_NULL) {
            searches.stream().filter(search -> search.rest.matches()).forEach(search -> keep(search.pointer));
        }
    }

    private void visitMembers(List<Search> searches) {
        Set<String> followed = new HashSet<>();
        for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
            List<Search> below = below(searches, key);
            if (!below.isEmpty() && !followed.add(key)) {
                throw BodyCursor.invalid("'" + key + "' appears more than once.");
            }
            cursor.next();
            visit(below);
        }
    }

    private static List<Search> below(List<Search> searches, String step) {
        List<Search> below = new ArrayList<>(0);
        for (Search search : searches) {
            if (search.rest.matchesProperty(step)) {
                below.add(new Search(search.pointer, search.rest.tail()));
            }
        }
        return below;
    }

    private void keep(String pointer) {
        String value = cursor.text(LlmRequest.MAX_TAG_BYTES);
        if (value == null) {
            throw BodyCursor.invalid("'" + pointer + "' must be at most " + LlmRequest.MAX_TAG_BYTES + " bytes.");
        }
        values.put(pointer, value);
    }
}
