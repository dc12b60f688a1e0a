package io.olc.llm.request;

import io.olc.llm.Api;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonToken;

/** Adds up the parts of a request that feed the prompt, without decoding their strings. */
final class PromptSizer {
    private final Api api;
    private final BodyCursor cursor;
    private final byte[] body;
    private final TextMix mix;

    private long textBytes;
    private long fixedTokens;
    private long prompts;
    private boolean measurable = true;
    private boolean hasTools;
    private final List<Integer> mediaIds = new ArrayList<>(0);

    private final PromptLayout layout = new PromptLayout();
    private PromptLayout.@Nullable Part reading;

    private long queries;
    private long queryBytes;
    private long queryTokens;
    private long documents;

    PromptSizer(Api api, BodyCursor cursor, byte[] body) {
        this.mix = new TextMix(body);
        this.api = api;
        this.body = body;
        this.cursor = cursor;
    }

    PromptSize size() {
        // Scoring reads a lone query again with each document.
        long repeats = queries == 1 ? Math.max(0, documents - 1) : 0;
        return new PromptSize(
                textBytes + repeats * queryBytes,
                mix.shares(),
                fixedTokens + repeats * queryTokens,
                api == Api.COMPLETIONS || api == Api.CHAT_BATCH ? Math.max(1, prompts) : 1,
                measurable,
                hasTools,
                mediaIds,
                layout);
    }

    /** Consumes the value of a top-level member. Its key is taken in any letter case, as Ollama takes it. */
    void readMember(String key) {
        String name = key.toUpperCase(Locale.ROOT);
        PromptLayout.Part part = cursor.token() == JsonToken.VALUE_NULL ? null : partNamed(name);
        int from = part == null ? 0 : cursor.tokenStart();
        reading = part;
        measure(name);
        if (part != null) {
            layout.add(part, from, cursor.valueEnd());
        }
    }

    private static PromptLayout.@Nullable Part partNamed(String name) {
        return switch (name) {
            case "TOOLS" -> PromptLayout.Part.TOOLS;
            case "SYSTEM", "INSTRUCTIONS" -> PromptLayout.Part.SYSTEM;
            case "MESSAGES", "PROMPT", "INPUT" -> PromptLayout.Part.CONVERSATION;
            default -> null;
        };
    }

    private void measure(String name) {
        switch (name) {
            case "MESSAGES", "PREVIOUS_INPUT_MESSAGES" -> {
                if (api == Api.CHAT_BATCH && cursor.token() == JsonToken.START_ARRAY) {
                    for (; cursor.nextElement(); prompts++) {
                        conversation();
                    }
                } else {
                    conversation();
                }
            }
            case "INPUT" -> {
                if (api == Api.RESPONSES) {
                    conversation();
                } else if (api == Api.DECISIONS) {
                    query();
                } else {
                    content();
                }
            }
            case "SYSTEM", "INSTRUCTIONS" -> addMessages(Math.min(1, items()));
            case "PROMPT" -> prompts += items();
            case "PROMPT_EMBEDS" -> prompts += mediaList(LlmRequest.TOKENS_PER_IMAGE);
            case "IMAGES" -> mediaList(LlmRequest.TOKENS_PER_IMAGE);
            case "AUDIO" -> {
                if (api == Api.STRUCTURED_DECISIONS) {
                    mediaList(LlmRequest.TOKENS_PER_AUDIO);
                } else {
                    cursor.skipValue();
                }
            }
            case "VIDEOS" -> mediaList(LlmRequest.TOKENS_PER_VIDEO);
            case "QUERY", "QUERIES", "STATE", "TEXT_1", "DATA_1" -> query();
            case "DOCUMENTS", "ITEMS", "QUESTIONS", "TEXTS", "TEXT_2", "DATA_2" -> documents += items();
            case "SUFFIX",
                    "CONTEXT",
                    "CONTENT",
                    "INSTRUCTION",
                    "TEMPLATE",
                    "CHAT_TEMPLATE",
                    "INPUT_IDS",
                    "INPUTS",
                    "KV_TRANSFER_PARAMS" -> content();
            case "TOOLS", "FUNCTIONS" -> {
                hasTools |= cursor.token() != JsonToken.VALUE_NULL;
                verbatim();
            }
            case "CHAT_TEMPLATE_KWARGS" -> verbatim();
            case "PREVIOUS_RESPONSE_ID", "CONVERSATION", "TRUNCATE_PROMPT_TOKENS" -> {
                measurable &= cursor.token() == JsonToken.VALUE_NULL;
                cursor.skipValue();
            }
            default -> cursor.skipValue();
        }
    }

    private void conversation() {
        long messages = items();
        addMessages(messages);
        fixedTokens += messages > 0 ? LlmRequest.TOKENS_PER_CONVERSATION : 0;
    }

    private void addMessages(long messages) {
        fixedTokens += messages * LlmRequest.TOKENS_PER_MESSAGE;
    }

    private void query() {
        long bytesBefore = textBytes;
        long tokensBefore = fixedTokens;
        queries += items();
        queryBytes = textBytes - bytesBefore;
        queryTokens = fixedTokens - tokensBefore;
    }

    /** Adds one item or a list of them, and returns how many. A list of token ids is one item. */
    private long items() {
        if (cursor.token() != JsonToken.START_ARRAY) {
            boolean absent = cursor.token() == JsonToken.VALUE_NULL;
            content();
            return absent ? 0 : 1;
        }
        long items = 0;
        while (cursor.nextElement()) {
            items += cursor.token().isNumeric() ? 0 : 1;
            content();
        }
        return Math.max(1, items);
    }

    /** Adds a value whose strings reach the model and whose keys do not. A number is a token id. */
    private void content() {
        switch (cursor.token()) {
            case VALUE_STRING -> {
                textBytes += cursor.stringBytes();
                mix.sample(cursor.tokenStart() + 1, cursor.valueEnd() - 1);
            }
            case VALUE_NUMBER_INT -> fixedTokens += 1 + cursor.skipIntegers();
            case START_ARRAY -> {
                while (cursor.nextElement()) {
                    content();
                }
            }
            case START_OBJECT -> {
                for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
                    cursor.next();
                    part(key);
                }
            }
            default -> {}
        }
    }

    private void part(String key) {
        switch (key) {
            case "image_url", "image_embeds", "images", "multimodal_data", "file", "file_data" ->
                mediaList(LlmRequest.TOKENS_PER_IMAGE);
            case "input_audio", "audio_url", "audio_embeds" -> mediaList(LlmRequest.TOKENS_PER_AUDIO);
            case "video_url" -> mediaList(LlmRequest.TOKENS_PER_VIDEO);
            case "source" -> source();
            case "uuid" -> mediaId();
            case "input", "arguments" -> verbatim();
            case "cache_control" -> {
                int from = cursor.tokenStart();
                cursor.skipValue();
                layout.omitMarker(body, from, cursor.valueEnd());
            }
            case "text" -> {
                if (reading == PromptLayout.Part.SYSTEM && cursor.token() == JsonToken.VALUE_STRING) {
                    layout.omitIfBillingHeader(body, cursor.tokenStart(), cursor.valueEnd());
                }
                content();
            }
            case "signature", "encrypted_content" -> cursor.skipValue();
            default -> content();
        }
    }

    private void mediaId() {
        if (cursor.token() != JsonToken.VALUE_STRING) {
            cursor.skipValue();
        } else if (mediaIds.size() < LlmRequest.MAX_MEDIA_IDS) {
            mediaIds.add(cursor.tokenStart() + 1);
        } else {
            throw BodyCursor.invalid("'uuid' appears more than " + LlmRequest.MAX_MEDIA_IDS + " times.");
        }
    }

    /** Anthropic's {@code source} holds text or media, and its type may come last. */
    private void source() {
        if (cursor.token() != JsonToken.START_OBJECT) {
            content();
            return;
        }
        long bytesBefore = textBytes;
        String type = "";
        for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
            if (cursor.next() == JsonToken.VALUE_STRING && key.equals("type")) {
                type = cursor.shortText();
            } else {
                content();
            }
        }
        if (type.equals("base64") || type.equals("url") || type.equals("file")) {
            textBytes = bytesBefore;
            addMedium(LlmRequest.TOKENS_PER_IMAGE);
        }
    }

    /** Adds one medium or a list of them, and returns how many. */
    private long mediaList(int tokensEach) {
        if (cursor.token() == JsonToken.VALUE_NULL) {
            return 0;
        }
        if (cursor.token() != JsonToken.START_ARRAY) {
            cursor.skipValue();
            addMedium(tokensEach);
            return 1;
        }
        long media = 0;
        for (; cursor.nextElement(); media++) {
            cursor.skipValue();
            addMedium(tokensEach);
        }
        return media;
    }

    private void addMedium(int tokens) {
        fixedTokens += tokens;
        measurable = false;
    }

    /** Adds a value that chat templates print as JSON, with its keys and punctuation. */
    private void verbatim() {
        switch (cursor.token()) {
            case VALUE_NULL -> {}
            case VALUE_STRING -> textBytes += cursor.stringBytes() + "\"\"".length();
            case START_ARRAY -> {
                while (cursor.nextElement()) {
                    textBytes += ", ".length();
                    verbatim();
                }
            }
            case START_OBJECT -> {
                for (String key = cursor.nextKey(); key != null; key = cursor.nextKey()) {
                    textBytes += key.length() + "\"\": , ".length();
                    cursor.next();
                    verbatim();
                }
            }
            default -> fixedTokens++;
        }
    }
}
