package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBuf;
import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.model.RefusedException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** A request body is read as plain Jackson reads it, and an edit changes only the fields that it is meant to. */
public final class RequestFuzzer {
    private static final JsonMapper PLAIN = new JsonMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(LlmRequest.MAX_DEPTH)
                    .maxNumberLength(LlmRequest.MAX_NUMBER_DIGITS)
                    .build())
            .build());
    private static final List<String> POINTERS = List.of("/user", "/messages/0/role");
    private static final String NEW_MODEL = "other \"天\"";

    private RequestFuzzer() {}

    public static void fuzzerTestOneInput(byte[] body) {
        String text = decoded(body);
        assertEquals(text != null, BodyCursor.isUtf8(body));
        JsonNode tree = text == null ? MissingNode.getInstance() : treeOf(text);
        for (Api api : List.of(Api.COMPLETIONS, Api.RESPONSES, Api.OLLAMA_CHAT)) {
            // Pointers take a second pass, which would refuse what the fast paths had let by.
            List<String> pointers = api == Api.RESPONSES ? POINTERS : List.of();
            LlmRequest request;
            try {
                request = api.read(body, pointers);
            } catch (RefusedException e) {
                // A good JSON object is refused only for one of its fields, which the message names first.
                assertTrue(
                        !tree.isObject() || e.refusal().message().startsWith("'") || mayHaveLongKey(body, e),
                        e::toString);
                continue;
            }
            assertTrue(tree.isObject(), "Jackson refuses this body");
            checkSettings(request, tree, pointers);
            checkSize(request, api.read(tokenByToken(body, text), List.of()));
            checkEdit(request, (ObjectNode) tree.deepCopy());
        }
    }

    /** Jackson's text parser would count a key's characters, not its bytes. */
    private static boolean mayHaveLongKey(byte[] body, RefusedException e) {
        return body.length > LlmRequest.MAX_KEY_BYTES && e.refusal().message().contains("has a key over");
    }

    private static void checkSettings(LlmRequest request, JsonNode tree, List<String> pointers) {
        assertEquals(tree.path("model").stringValue(""), request.model() == null ? "" : request.model());
        assertEquals(tree.path("stream").booleanValue(request.stream()), request.stream());
        for (String pointer : pointers) {
            JsonNode value = tree.at(pointer);
            assertEquals(value.isValueNode() && !value.isNull(), request.valueAt(pointer) != null);
            assertTrue(!value.isString() || value.stringValue().equals(request.valueAt(pointer)));
        }
        if (request.api().hasChoices()) {
            long choices = Math.min(LlmRequest.MAX_CHOICES, tree.path("n").longValue(1));
            assertTrue(request.choices() >= Math.max(1, choices));
            long cap = Math.min(
                    LlmRequest.MAX_OUTPUT_TOKENS / request.choices(),
                    tree.path("max_tokens").longValue(1));
            assertTrue(request.outputCap() == LlmRequest.NO_CAP || request.outputCap() >= cap);
        }
        for (PromptLayout.Stretch stretch : request.prompt().layout().stretches()) {
            assertTrue(stretch.from() > 0 && stretch.length() >= 0 && stretch.to() < request.body().length);
        }
    }

    private static void checkSize(LlmRequest request, LlmRequest other) {
        assertEquals(other.textBytes(), request.textBytes());
        assertEquals(other.fixedTokens(), request.fixedTokens());
        assertEquals(other.choices(), request.choices());
        assertEquals(other.outputCap(), request.outputCap());
    }

    private static void checkEdit(LlmRequest request, ObjectNode expected) {
        ByteBuf sent = request.forBackend(Replay.forwarding(NEW_MODEL, true));
        byte[] bytes = new byte[sent.readableBytes()];
        sent.readBytes(bytes).release();
        JsonNode actual = treeOf(decoded(bytes));

        expected.put("model", NEW_MODEL).remove(List.of("priority", "stream_interval"));
        if (request.refusesUsageHeader()) {
            expected.put("encoding_format", "bytes");
        }
        if (request.getsFinalUsageUnasked(Replay.forwarding(null, true))) {
            ObjectNode options = expected.withObjectProperty("stream_options").put("include_usage", true);
            JsonNode continuous = options.path("continuous_usage_stats");
            if (continuous.asString("").matches("(?i)true|t|yes|y|on|1") || continuous.doubleValue(0) == 1) {
                options.put("continuous_usage_stats", false);
            }
        }
        assertEquals(expected, actual);
        // A tree hides a repeated key, which a second reading refuses.
        LlmRequest again = request.api().read(bytes, List.of());
        assertFalse(again.getsFinalUsageUnasked(Replay.forwarding(null, true)));
        checkSize(request, again);
    }

    /** Compares each token with Jackson's, and spells the body again with line breaks, which no fast path takes. */
    private static byte[] tokenByToken(byte[] body, String text) {
        var spread = new StringBuilder();
        int copied = 0;
        try (JsonParser plain = PLAIN.createParser(text);
                BodyCursor cursor = new BodyCursor(body)) {
            for (JsonToken token = plain.nextToken(); token != null; token = plain.nextToken()) {
                assertEquals(token, cursor.next());
                if (token == JsonToken.VALUE_STRING) {
                    assertEquals(utf8Bytes(plain.getString()), cursor.stringBytes());
                }
                int start = (int) plain.currentTokenLocation().getCharOffset();
                if (token.isNumeric()) {
                    spread.append(text, copied, start).append('\n');
                    copied = start;
                }
            }
        }
        return spread.append(text, copied, text.length()).toString().getBytes(UTF_8);
    }

    /** Half a surrogate pair counts for half of the pair's four bytes. */
    static int utf8Bytes(String text) {
        return text.chars()
                .map(unit -> Character.isSurrogate((char) unit)
                        ? 2
                        : Character.toString(unit).getBytes(UTF_8).length)
                .sum();
    }

    /** Null unless it is UTF-8. */
    public static String decoded(byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replaceFirst("^\uFEFF", "");
        } catch (CharacterCodingException e) {
            return null;
        }
    }

    public static JsonNode treeOf(String text) {
        try {
            return PLAIN.readTree(text);
        } catch (JacksonException e) {
            return MissingNode.getInstance();
        }
    }
}
