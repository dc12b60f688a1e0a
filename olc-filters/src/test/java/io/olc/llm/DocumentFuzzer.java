package io.olc.llm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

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
                compare(Dialect.of(request).places, body, text);
            }
        }
    }

    private static void compare(Place root, byte[] body, String text) {
        var skimmer = new JsonSkimmer(root, new AnswerEdits(Replay.request(Api.CHAT, "{}"), Forwarding.PLAIN));
        skimmer.feed(body, 0, body.length);
        Map<Fact, Long> expected = new EnumMap<>(Fact.class);
        try (JsonParser json = JsonMapper.shared().createParser(text)) {
            json.nextToken();
            visit(json, root, false, expected);
        }
        for (Fact fact : Fact.values()) {
            assertEquals(
                    expected.get(fact),
                    skimmer.facts().has(fact) ? (Long) skimmer.facts().number(fact) : null,
                    fact.name());
        }
    }

    private static void visit(JsonParser json, Place place, boolean inArray, Map<Fact, Long> found) {
        JsonToken token = json.currentToken();
        if (place == null || (inArray && token == JsonToken.START_ARRAY)) {
            json.skipChildren();
        } else if (token == JsonToken.START_ARRAY) {
            while (json.nextToken() != JsonToken.END_ARRAY) {
                visit(json, place, true, found);
            }
        } else {
            if (place.fact() != null) {
                note(place.fact(), token, json.getString(), found);
            }
            while (token == JsonToken.START_OBJECT && json.nextName() != null) {
                byte[] key = json.currentName().getBytes(UTF_8);
                json.nextToken();
                visit(json, place.child(key, key.length), false, found);
            }
        }
    }

    private static void note(Fact fact, JsonToken token, String text, Map<Fact, Long> found) {
        boolean string = token == JsonToken.VALUE_STRING;
        long bytes = text.getBytes(UTF_8).length;
        if (fact.kind == Fact.Kind.NUMBER && token.isScalarValue() && token != JsonToken.VALUE_NULL) {
            boolean believable = !string
                    && bytes <= Facts.MAX_WORD_BYTES
                    && text.matches("\\d{1,10}(\\.0+)?")
                    && new BigDecimal(text).longValue() <= Meter.MAX_REPORTED_TOKENS;
            found.put(fact, believable ? new BigDecimal(text).longValue() : Facts.UNKNOWN);
        } else if (fact.kind == Fact.Kind.SIZE && string) {
            found.merge(fact, bytes, Long::sum);
        } else if (fact.kind == Fact.Kind.WORD && string) {
            found.put(fact, Math.min(bytes, Facts.MAX_WORD_BYTES));
        } else if (fact.kind == Fact.Kind.COUNT
                && (token == JsonToken.START_OBJECT || token == JsonToken.VALUE_TRUE || (string && bytes > 0))) {
            found.merge(fact, 1L, Long::sum);
        }
    }
}
