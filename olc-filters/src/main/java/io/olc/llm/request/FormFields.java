package io.olc.llm.request;

import static io.olc.llm.request.BodyCursor.invalid;

import io.olc.llm.request.FormScanner.Part;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of an upload's form that the gateway watches, each of which a backend can read in only one way. */
final class FormFields {
    final Map<RequestField, Part> watched = new EnumMap<>(RequestField.class);

    void add(Part part) {
        RequestField field = RequestField.watched(part.name(), null);
        if (field == null) {
            return;
        }
        if (!field.key.equals(part.name())) {
            throw invalid("'" + part.name() + "' must be spelled '" + field.key + "'.");
        }
        if (part.text() == null || part.valueTo() - part.valueFrom() > LlmRequest.MAX_MODEL_BYTES) {
            throw invalid("'" + field.key + "' must be text of at most " + LlmRequest.MAX_MODEL_BYTES + " bytes.");
        }
        if (watched.put(field, part) != null) {
            throw invalid("'" + field.key + "' appears more than once.");
        }
    }

    /** Null if missing or empty. */
    @Nullable
    String text(RequestField field) {
        Part part = watched.get(field);
        return part == null || part.valueFrom() == part.valueTo() ? null : part.text();
    }
}
