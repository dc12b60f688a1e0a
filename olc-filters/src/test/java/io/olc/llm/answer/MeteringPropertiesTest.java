package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import tools.jackson.databind.json.JsonMapper;

class MeteringPropertiesTest {
    private static final LlmRequest STREAM = Replay.request(Api.CHAT, "{'stream':true}");
    private static final List<String> WORDS =
            List.of("usage", "error", "prompt_tokens", "choices", "\"", "\\", "{", "]", "\n\n", "天", "data: [DONE]");

    @Property(seed = "22", tries = 500)
    void aStreamIsChargedItsUsageWhateverItSaysAndHoweverItIsCut(
            @ForAll Random random, @ForAll @IntRange(max = 1_000_000) int output, @ForAll boolean crlf) {
        String blankLine = crlf ? "\r\n\r\n" : "\n\n";
        StringBuilder content = new StringBuilder();
        for (int events = random.nextInt(1, 30); events > 0; events--) {
            content.append("data: ")
                    .append(write(random, choices(random, "delta"), null))
                    .append(blankLine);
        }
        String usage = "data:" + write(random, List.of(), usage(output)) + blankLine;
        String done = "data: [DONE]" + blankLine;

        assertThat(cutAtRandom(random, new Replay(STREAM, true, Replay.SSE), content + usage + done))
                .isEqualTo(new Replay.Result(content + done, new Usage(11, 0, output, false), true, true, false));
    }

    @Property(seed = "23", tries = 500)
    void soIsADocument(@ForAll Random random, @ForAll @IntRange(max = 1_000_000) int output) {
        String body = write(random, choices(random, "message"), usage(output));

        assertThat(cutAtRandom(random, new Replay(STREAM, true, Replay.JSON), body))
                .isEqualTo(new Replay.Result(body, new Usage(11, 0, output, false), true, true, false));
    }

    @Property(seed = "24", tries = 2000)
    void aDamagedResponseStillPassesAndCostsABoundedAmount(@ForAll Random random, @ForAll Api api) {
        Assume.that(!api.takesAudio());
        String recording = List.of("chat-n2-stream-usage", "messages-stream", "responses-stream")
                .get(random.nextInt(3));
        StringBuilder body = new StringBuilder(Replay.recording(recording + ".response.sse"));
        String damage = "{}[]\",:\\\n-.";
        for (int edits = random.nextInt(60); edits > 0; edits--) {
            body.setCharAt(random.nextInt(body.length()), damage.charAt(random.nextInt(damage.length())));
        }
        String contentType = List.of(Replay.SSE, Replay.NDJSON, Replay.JSON).get(random.nextInt(3));
        String sent = contentType.equals(Replay.SSE)
                ? body.toString()
                : body.toString().replaceAll("\\w+: ", "");

        Replay.Result result = cutAtRandom(random, new Replay(Replay.request(api, "{}"), false, contentType), sent);

        assertThat(result.body()).isEqualTo(sent);
        assertThat(result.usage().inputTokens()).isBetween(0L, 100L);
        assertThat(result.usage().outputTokens()).isBetween(0L, (long) sent.length());
    }

    private static Replay.Result cutAtRandom(Random random, Replay replay, String body) {
        byte[] bytes = body.getBytes(UTF_8);
        int longest = 1 << random.nextInt(1, 15);
        int from = 0;
        while (from < bytes.length) {
            int to = Math.min(bytes.length, from + random.nextInt(longest));
            replay.send(bytes, from, to);
            from = to;
        }
        return replay.end();
    }

    private static Map<String, Integer> usage(int output) {
        return Map.of("prompt_tokens", 11, "completion_tokens", output);
    }

    private static List<Object> choices(Random random, String key) {
        Map<String, Object> message = new LinkedHashMap<>(Map.of("content", word(random) + word(random)));
        message.put(word(random), noise(random, 2));
        return List.of(Map.of(key, message));
    }

    /** A response object with its members in any order. */
    private static String write(Random random, List<Object> choices, Map<String, Integer> usage) {
        List<String> members = new ArrayList<>(List.of(
                "\"choices\": " + JsonMapper.shared().writeValueAsString(choices),
                "\"usage\":" + JsonMapper.shared().writeValueAsString(usage),
                "\"extra\" :" + JsonMapper.shared().writeValueAsString(noise(random, 4))));
        Collections.shuffle(members, random);
        return "{" + String.join(",", members) + "}";
    }

    private static Object noise(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 2 : 5)) {
            case 0 -> word(random);
            case 1 -> random.nextInt(1000);
            case 2 -> List.of(noise(random, depth - 1), noise(random, depth - 1));
            default -> Map.of(word(random), noise(random, depth - 1));
        };
    }

    private static String word(Random random) {
        return WORDS.get(random.nextInt(WORDS.size()));
    }
}
