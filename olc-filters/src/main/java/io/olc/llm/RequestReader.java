package io.olc.llm;

import static io.olc.llm.BodyCursor.invalid;

import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;

/** Reads a request's settings in one pass, and refuses a body that a backend could read differently. */
final class RequestReader {
    private final Api api;
    private final BodyCursor cursor;
    private final BodyEditor editor;
    private final PromptSizer prompt;
    private final Set<Setting> seen = EnumSet.noneOf(Setting.class);

    private @Nullable String model;
    private @Nullable String adapter;
    private boolean stream;
    private boolean includeUsage;
    private long choicesPerPrompt = 1;
    private long largestCap;
    private boolean capped;
    private boolean unlimited;

    private RequestReader(Api api, byte[] body, BodyCursor cursor) {
        this.api = api;
        this.cursor = cursor;
        this.editor = new BodyEditor(body);
        this.prompt = new PromptSizer(api, cursor);
        this.stream = api.isOllama();
    }

    static LlmRequest read(Api api, byte[] body, Collection<String> pointers) {
        if (!BodyCursor.isUtf8(body)) {
            throw invalid("The request body must be UTF-8, and not compressed.");
        }
        try (BodyCursor cursor = new BodyCursor(body)) {
            RequestReader reader = new RequestReader(api, body, cursor);
            reader.readRoot();
            return new LlmRequest(
                    api, reader.settings(), reader.prompt.size(), PointerReader.read(body, pointers), reader.editor);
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
                model,
                adapter,
                stream && api.generates(),
                includeUsage,
                api.hasChoices() ? choicesPerPrompt : 1,
                api.generates() ? cap : 0);
    }

    private void readRoot() {
        if (cursor.next() != JsonToken.START_OBJECT) {
            throw invalid("The request body must be a JSON object.");
        }
        editor.rootOpensAt(cursor.tokenStart());
        String key = cursor.nextKey();
        while (key != null) {
            Setting setting = claim(key, Setting.AT_TOP);
            if (setting == Setting.PRIORITY) {
                key = passPriority();
                continue;
            }
            editor.keepsAMember();
            cursor.next();
            if (setting == null) {
                prompt.readMember(key);
            } else {
                readSetting(setting);
            }
            key = cursor.nextKey();
        }
        if (cursor.next() != JsonToken.NOT_AVAILABLE) {
            throw invalid("The request body has more after its JSON object.");
        }
    }

    /** Marks the member for removal, and returns the key after it. */
    private @Nullable String passPriority() {
        int start = cursor.tokenStart();
        cursor.next();
        cursor.skipValue();
        String nextKey = cursor.nextKey();
        editor.priorityAt(start, cursor.tokenStart(), nextKey == null);
        return nextKey;
    }

    /** The setting that a key names, if it is the only way any backend can find that setting. */
    private @Nullable Setting claim(String key, List<Setting> among) {
        Setting setting = Setting.inAnyCase(key, among);
        if (setting == null || (setting == Setting.OPTIONS && !api.isOllama())) {
            return null;
        }
        if (!setting.key.equals(key)) {
            throw invalid("'" + key + "' must be spelled '" + setting.key + "'.");
        }
        if (!seen.add(setting)) {
            throw invalid("'" + key + "' appears more than once.");
        }
        return setting;
    }

    private void readSetting(Setting setting) {
        switch (setting) {
            case MODEL -> {
                model = readName(setting);
                editor.modelAt(cursor.tokenStart(), cursor.valueEnd());
            }
            case LORA_PATH -> adapter = readName(setting);
            case STREAM -> stream = cursor.flag(setting.key, stream);
            case STREAM_OPTIONS -> {
                editor.streamOptionsAt(cursor.tokenStart());
                readGroup(setting, Setting.IN_STREAM_OPTIONS);
            }
            case INCLUDE_USAGE -> {
                includeUsage = cursor.flag(setting.key, false);
                editor.includeUsageAt(cursor.tokenStart(), cursor.valueEnd());
            }
            case CONTINUOUS_USAGE_STATS -> {
                if (cursor.flag(setting.key, false)) {
                    editor.continuousUsageAt(cursor.tokenStart(), cursor.valueEnd());
                }
            }
            case OPTIONS -> readGroup(setting, Setting.IN_OPTIONS);
            case N, N_CMPL -> {
                if (cursor.token() != JsonToken.VALUE_NULL) {
                    choicesPerPrompt = Math.max(choicesPerPrompt, cursor.wholeNumber(setting.key));
                }
            }
            case BACKGROUND -> {
                if (cursor.flag(setting.key, false)) {
                    throw invalid("'background' must be false: a call that outlives its response cannot be metered.");
                }
            }
            default -> readCap(setting);
        }
    }

    private @Nullable String readName(Setting setting) {
        if (cursor.token() == JsonToken.VALUE_NULL) {
            return null;
        }
        String name = cursor.token() == JsonToken.VALUE_STRING ? cursor.text(LlmRequest.MAX_MODEL_BYTES) : null;
        if (name == null) {
            throw invalid(
                    "'" + setting.key + "' must be a string of at most " + LlmRequest.MAX_MODEL_BYTES + " bytes.");
        }
        return name.isEmpty() ? null : name;
    }

    private void readGroup(Setting group, List<Setting> members) {
        if (cursor.token() == JsonToken.VALUE_NULL) {
            return;
        }
        if (cursor.token() != JsonToken.START_OBJECT) {
            throw invalid("'" + group.key + "' must be an object.");
        }
        for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
            Setting setting = claim(key, members);
            cursor.next();
            if (setting == null) {
                cursor.skipValue();
            } else {
                readSetting(setting);
            }
        }
    }

    private void readCap(Setting setting) {
        if (cursor.token() == JsonToken.VALUE_NULL) {
            return;
        }
        long cap = cursor.wholeNumber(setting.key);
        if (setting.caps(api)) {
            // llama.cpp reads -1 as no limit, and Ollama reads 0 so too.
            unlimited |= cap <= 0;
            capped |= setting.isWidelyObeyed(api);
            largestCap = Math.max(largestCap, cap);
        }
    }
}
