package io.olc.llm.request;

import static io.olc.llm.request.BodyCursor.invalid;

import io.olc.llm.Api;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;

/** Reads a request's settings in one pass, and refuses a body that a backend could read differently. */
public final class RequestReader {
    private final Api api;
    private final BodyCursor cursor;

    private final PromptSizer prompt;
    private final Set<RequestField> seen = EnumSet.noneOf(RequestField.class);
    private final Set<RequestField> switchedOn = EnumSet.noneOf(RequestField.class);
    private final Map<RequestField, String> names = new HashMap<>();

    private @Nullable ObjectLayout streamOptions;
    private boolean stream;
    private boolean hidesReasoning;
    private long choicesPerPrompt = 1;
    private long largestCap;
    private boolean capped;
    private boolean unlimited;

    private RequestReader(Api api, byte[] body, BodyCursor cursor) {
        this.api = api;
        this.cursor = cursor;

        this.prompt = new PromptSizer(api, cursor, body);
        this.stream = api.isOllama();
    }

    public static LlmRequest read(Api api, byte[] body, Collection<String> pointers) {
        if (!BodyCursor.isUtf8(body)) {
            throw invalid("The request body must be UTF-8, and not compressed.");
        }
        try (BodyCursor cursor = new BodyCursor(body)) {
            RequestReader reader = new RequestReader(api, body, cursor);
            ObjectLayout root = reader.readRoot();
            return new LlmRequest(
                    api,
                    reader.settings(),
                    reader.prompt.size(),
                    PointerReader.read(body, pointers),
                    new BodyEditor(body, root, reader.streamOptions),
                    null);
        } catch (StreamConstraintsException e) {
            throw invalid("The request body is nested more than " + LlmRequest.MAX_DEPTH + " deep, or has a key over "
                    + LlmRequest.MAX_KEY_BYTES + " bytes or a number over " + LlmRequest.MAX_NUMBER_DIGITS
                    + " digits.");
        } catch (JacksonException e) {
            // Jackson's own message quotes the body, which must stay out of logs.
            TokenStreamLocation place = e.getLocation();
            throw invalid("The request body is not valid UTF-8 JSON"
                    + (place == null ? "." : ", near byte " + place.getByteOffset() + "."));
        }
    }

    private LlmRequest.Settings settings() {
        long cap = unlimited || !capped ? LlmRequest.NO_CAP : largestCap;
        return new LlmRequest.Settings(
                names,
                seen,
                switchedOn,
                stream && api.generates() && api != Api.CHAT_BATCH,
                hidesReasoning,
                api.hasChoices() ? choicesPerPrompt : 1,
                api.generates() ? cap : 0);
    }

    private ObjectLayout readRoot() {
        if (cursor.next() != JsonToken.START_OBJECT) {
            throw invalid("The request body must be a JSON object.");
        }
        ObjectLayout root = readObject(null);
        if (cursor.next() != JsonToken.NOT_AVAILABLE) {
            throw invalid("The request body has more after its JSON object.");
        }
        return root;
    }

    /** @param parent the field whose value the object is; null for the body itself */
    private ObjectLayout readObject(@Nullable RequestField parent) {
        ObjectLayout layout = new ObjectLayout(cursor.tokenStart());
        String key = cursor.nextKey();
        while (key != null) {
            RequestField field = claim(key, parent);
            if (field != null) {
                key = readWatched(field, layout);
                continue;
            }
            layout.addUnwatched();
            cursor.next();
            if (parent == null) {
                prompt.readMember(key);
            } else {
                cursor.skipValue();
            }
            key = cursor.nextKey();
        }
        layout.closesAt(cursor.tokenStart());
        return layout;
    }

    /** Returns the key after it. */
    private @Nullable String readWatched(RequestField field, ObjectLayout layout) {
        int keyStart = cursor.tokenStart();
        cursor.next();
        int valueStart = cursor.tokenStart();
        readValue(field);
        int valueEnd = cursor.valueEnd();
        String nextKey = cursor.nextKey();
        layout.add(field, keyStart, valueStart, valueEnd, cursor.tokenStart());
        return nextKey;
    }

    /** The watched field that a key names, if it is the only way any backend can find that field. */
    private @Nullable RequestField claim(String key, @Nullable RequestField parent) {
        RequestField field = RequestField.watched(key, parent);
        if (field == null || !field.belongsTo(api)) {
            return null;
        }
        if (!field.key.equals(key)) {
            throw invalid("'" + key + "' must be spelled '" + field.key + "'.");
        }
        if (!seen.add(field)) {
            throw invalid("'" + key + "' appears more than once.");
        }
        return field;
    }

    private void readValue(RequestField field) {
        if (cursor.token() == JsonToken.VALUE_NULL) {
            return;
        }
        switch (field) {
            case MODEL, NAME, LORA_PATH, CACHE_SALT, ENCODING_FORMAT -> readName(field);
            case PREVIOUS_RESPONSE_ID -> {
                readName(field);
                prompt.readMember(field.key);
            }
            case STREAM -> stream = cursor.flag(field.key);
            case STREAM_OPTIONS -> streamOptions = readGroup(field);
            case OPTIONS -> readGroup(field);
            case INCLUDE_USAGE, CONTINUOUS_USAGE_STATS, USE_BEAM_SEARCH, BACKGROUND -> {
                if (cursor.flag(field.key)) {
                    switchedOn.add(field);
                }
            }
            case INCLUDE_REASONING -> hidesReasoning = !cursor.flag(field.key);
            case N, N_CMPL -> choicesPerPrompt = Math.max(choicesPerPrompt, cursor.wholeNumber(field.key));
            case MAX_TOKENS, MAX_COMPLETION_TOKENS, MAX_OUTPUT_TOKENS, N_PREDICT, NUM_PREDICT -> readCap(field);
            default -> {
                switchedOn.add(field);
                prompt.readMember(field.key);
            }
        }
    }

    private void readName(RequestField field) {
        String name = cursor.token() == JsonToken.VALUE_STRING ? cursor.text(LlmRequest.MAX_MODEL_BYTES) : null;
        if (name == null) {
            throw invalid("'" + field.key + "' must be a string of at most " + LlmRequest.MAX_MODEL_BYTES + " bytes.");
        }
        if (!name.isEmpty()) {
            names.put(field, name);
        }
    }

    private ObjectLayout readGroup(RequestField group) {
        if (cursor.token() != JsonToken.START_OBJECT) {
            throw invalid("'" + group.key + "' must be an object.");
        }
        return readObject(group);
    }

    private void readCap(RequestField field) {
        long cap = cursor.wholeNumber(field.key);
        if (field.caps(api)) {
            // llama.cpp reads -1 as no limit, and Ollama reads 0 so too.
            unlimited |= cap <= 0;
            capped |= field.isWidelyObeyed(api);
            largestCap = Math.max(largestCap, cap);
        }
    }
}
