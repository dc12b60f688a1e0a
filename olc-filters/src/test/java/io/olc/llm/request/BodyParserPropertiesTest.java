package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.llm.Api;
import io.olc.model.RefusedException;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The fast paths accept what Jackson alone accepts, and count what it would find. */
class BodyParserPropertiesTest {
    private static final String[] TEXT = {
        "a",
        " ",
        "!",
        "#",
        "]",
        "\u007F",
        "plain words",
        "é",
        "天",
        "🙂",
        "¢",
        "\u071C",
        "\\n",
        "\\\"",
        "\\\\",
        "\\/",
        "\\b",
        "\\f",
        "\\r",
        "\\t",
        "\\u0041",
        "\\u007f",
        "\\u0080",
        "\\u07FF",
        "\\u0800",
        "\\ud83d\\uDE42",
        "\\uffff"
    };
    private static final String[] BAD_TEXT = {
        "\"", "\\", "\\x", "\\é", "\\u12", "\\u00é", "\\U0041", "\n", "\0", "\u0002", "\u001F"
    };
    private static final String[] IDS = {"0,", "7,", "10,", "100, ", "2048,", "90210, ", "128000,"};
    private static final String[] ODD_IDS = {
        "0",
        "00",
        ",",
        " ",
        "\n",
        "-",
        ".5,",
        "1e3,",
        "1 ",
        "é",
        "/",
        ":",
        "123456789012,",
        "9".repeat(101),
        "[1,2],",
        "\"1,2\","
    };

    @Property(seed = "30", tries = 10_000)
    void strings(@ForAll Random random) {
        String text = mix(random, TEXT, BAD_TEXT);
        compare("{\"prompt\":\"" + text + (random.nextInt(20) == 0 ? "" : "\"}"));
        compare("{\"other\":[\"" + text + "\"],\"prompt\":\"after\"}");
    }

    @Property(seed = "31", tries = 10_000)
    void tokenIds(@ForAll Random random) {
        String ids = mix(random, IDS, ODD_IDS);
        compare("{\"prompt\":[" + ids + "5]}");
        compare("{\"prompt\":{\"a\":" + ids + "\"b\":5}}");
    }

    @Property(seed = "32", tries = 3000)
    void aBrokenCharacterIsFoundAnywhere(@ForAll Random random) {
        byte[] body = ("{\"prompt\":\"" + mix(random, TEXT, TEXT) + "\"}").getBytes(UTF_8);
        int at = random.nextInt(body.length);
        body[at] = (byte) (body[at] < 0 ? 'a' : 0x80 + random.nextInt(0x80));
        assertThat(BodyCursor.isUtf8(body)).isFalse();
    }

    private static String mix(Random random, String[] usual, String[] odd) {
        var text = new StringBuilder();
        for (int left = random.nextInt(40); left > 0; left--) {
            String[] pieces = random.nextInt(25) == 0 ? odd : usual;
            text.append(pieces[random.nextInt(pieces.length)]);
        }
        return text.toString();
    }

    private static void compare(String json) {
        byte[] body = json.getBytes(UTF_8);
        JsonNode prompt;
        try {
            prompt = JsonMapper.shared().readTree(body).path("prompt");
        } catch (JacksonException e) {
            assertRefused(body);
            return;
        }
        if (!prompt.isString() && json.contains("9".repeat(101))) {
            assertRefused(body);
            return;
        }
        LlmRequest request = Api.COMPLETIONS.read(body, List.of());
        assertThat(request.fixedTokens()).as(json).isEqualTo(integers(prompt));
        assertThat(request.textBytes()).as(json).isEqualTo(textBytes(prompt));
    }

    private static void assertRefused(byte[] body) {
        assertThatThrownBy(() -> Api.COMPLETIONS.read(body, List.of()), "%s", new String(body, UTF_8))
                .isInstanceOf(RefusedException.class);
    }

    private static long integers(JsonNode node) {
        return node.isIntegralNumber()
                ? 1
                : node.valueStream()
                        .mapToLong(BodyParserPropertiesTest::integers)
                        .sum();
    }

    private static long textBytes(JsonNode node) {
        return node.isString()
                ? node.stringValue()
                        .chars()
                        .map(unit -> Character.isSurrogate((char) unit)
                                ? 2
                                : Character.toString(unit).getBytes(UTF_8).length)
                        .sum()
                : node.valueStream()
                        .mapToLong(BodyParserPropertiesTest::textBytes)
                        .sum();
    }
}
