package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.dialect.AnswerField;
import io.olc.llm.dialect.Dialect;
import io.olc.llm.dialect.FieldPath;
import io.olc.llm.dialect.FieldValues;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.llm.request.RequestFuzzer;
import java.math.BigDecimal;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** An unstreamed answer is metered alike however it is cut, and the skimmer finds in it what Jackson does. */
public final class DocumentFuzzer {
    private static final List<LlmRequest> REQUESTS = Stream.of(
                    Api.CHAT, Api.RESPONSES, Api.MESSAGES, Api.EMBEDDINGS, Api.OLLAMA_CHAT)
            .map(api -> Replay.request(api, "{}"))
            .toList();

    private DocumentFuzzer() {}

    public static void fuzzerTestOneInput(byte[] body) {
        String text = RequestFuzzer.decoded(body);
        // The skimmer takes no byte order mark, and only estimates what a Unicode escape stands for.
        boolean comparable =
                text != null && RequestFuzzer.treeOf(text).isContainer() && body[0] > 0 && !text.contains("\\u");
        for (LlmRequest request : REQUESTS) {
            Replay.Result result = StreamFuzzer.passUnchanged(request, Replay.JSON, body);
            if (comparable) {
                assertTrue(result.complete());
                compare(Dialect.of(request).paths, body, text);
            }
        }
    }

    private static void compare(FieldPath root, byte[] body, String text) {
        var skimmer = new JsonSkimmer(root, new AnswerEdits(Replay.request(Api.CHAT, "{}"), Forwarding.PLAIN));
        skimmer.feed(body, 0, body.length);
        Map<AnswerField, Long> expected = new EnumMap<>(AnswerField.class);
        try (JsonParser json = JsonMapper.shared().createParser(text)) {
            json.nextToken();
            visit(json, root, false, expected);
        }
        for (AnswerField fact : AnswerField.values()) {
            assertEquals(
                    expected.get(fact),
                    skimmer.values().has(fact) ? (Long) skimmer.values().number(fact) : null,
                    fact.name());
        }
    }

    private static void visit(JsonParser json, FieldPath place, boolean inArray, Map<AnswerField, Long> found) {
        JsonToken token = json.currentToken();
        if (place == null || (inArray && token == JsonToken.START_ARRAY)) {
            json.skipChildren();
        } else if (token == JsonToken.START_ARRAY) {
            while (json.nextToken() != JsonToken.END_ARRAY) {
                visit(json, place, true, found);
            }
        } else {
            if (place.field() != null) {
                note(place.field(), token, json.getString(), found);
            }
            while (token == JsonToken.START_OBJECT && json.nextName() != null) {
                byte[] key = json.currentName().getBytes(UTF_8);
                json.nextToken();
                visit(json, place.child(key, key.length), false, found);
            }
        }
    }

    private static void note(AnswerField fact, JsonToken token, String text, Map<AnswerField, Long> found) {
        boolean string = token == JsonToken.VALUE_STRING;
        long bytes = text.getBytes(UTF_8).length;
        if (fact.kind == AnswerField.Kind.NUMBER && token.isScalarValue() && token != JsonToken.VALUE_NULL) {
            boolean believable = !string
                    && bytes <= FieldValues.MAX_WORD_BYTES
                    && text.matches("\\d{1,10}(\\.0+)?")
                    && new BigDecimal(text).longValue() <= Meter.MAX_REPORTED_TOKENS;
            found.put(fact, believable ? new BigDecimal(text).longValue() : FieldValues.UNKNOWN);
        } else if (fact.kind == AnswerField.Kind.SIZE && string) {
            found.merge(fact, bytes, Long::sum);
        } else if (fact.kind == AnswerField.Kind.WORD && string) {
            found.put(fact, Math.min(bytes, FieldValues.MAX_WORD_BYTES));
        } else if (fact.kind == AnswerField.Kind.COUNT
                && (token == JsonToken.START_OBJECT || token == JsonToken.VALUE_TRUE || (string && bytes > 0))) {
            found.merge(fact, 1L, Long::sum);
        }
    }
}
