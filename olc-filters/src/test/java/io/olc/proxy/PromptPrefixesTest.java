package io.olc.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.olc.llm.Api;
import io.olc.pool.cache.Affinity;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PromptPrefixesTest {
    private static final String MARKER = ",'cache_control':{'type':'ephemeral'}";
    private static final String TOOLS = "'tools':[{'name':'Read','description':'" + "t".repeat(20_000) + "'}]";
    private static final String RULES = "r".repeat(10_000);

    /** One tool's result is larger than all that came before it. */
    private static final int[] RESULT_BYTES = {200, 3_000, 90_000, 50, 12_000, 200_000, 700, 40_000};

    private static List<Affinity.Prefix> prefixes(Api api, String json) {
        return PromptPrefixes.of(api.read(json.replace('\'', '"').getBytes(UTF_8), List.of()), "m");
    }

    private static List<Long> hashes(Api api, String json) {
        return prefixes(api, json).stream().map(Affinity.Prefix::hash).toList();
    }

    /** The messages come first, the last two have markers, and the billing header is new on each call. */
    private static String claudeCode(String task, int turn) {
        List<String> messages = new ArrayList<>();
        messages.add(
                "{'role':'user','content':[{'type':'text','text':'%s'%s}]}".formatted(task, turn == 0 ? MARKER : ""));
        for (int i = 0; i < turn; i++) {
            String marker = i == turn - 1 ? MARKER : "";
            messages.add(
                    "{'role':'assistant','content':[{'type':'tool_use','id':'%d','input':{}%s}]}".formatted(i, marker));
            messages.add("{'role':'user','content':[{'type':'tool_result','tool_use_id':'%d','content':'%s'%s}]}"
                    .formatted(i, "x".repeat(RESULT_BYTES[i]), marker));
        }
        return """
                {'model':'m','messages':[%s],'system':[{'type':'text','text':'x-anthropic-billing-header: cch=%x;'},
                {'type':'text','text':'%s'%s}],%s,'max_tokens':32000,'stream':true}""".formatted(String.join(",", messages), turn * 7919, RULES, MARKER, TOOLS);
    }

    private static String codex(String task, int turn) {
        List<String> items = new ArrayList<>();
        items.add("{'type':'message','role':'user','content':[{'type':'input_text','text':'%s'}]}".formatted(task));
        for (int i = 0; i < turn; i++) {
            items.add("{'type':'function_call','name':'shell','arguments':'{}','call_id':'%d'}".formatted(i));
            items.add("{'type':'function_call_output','call_id':'%d','output':'%s'}"
                    .formatted(i, "x".repeat(RESULT_BYTES[i])));
        }
        return "{'model':'m','instructions':'%s','input':[%s],%s,'store':false,'stream':true}"
                .formatted(RULES, String.join(",", items), TOOLS);
    }

    private static void assertEachTurnContinuesTheLast(Api api, IntFunction<String> turns) {
        for (int turn = 0; turn < RESULT_BYTES.length; turn++) {
            assertThat(hashes(api, turns.apply(turn + 1)))
                    .as("turn %d", turn + 1)
                    .startsWith(hashes(api, turns.apply(turn)).toArray(Long[]::new));
        }
    }

    @Test
    void aTurnOfClaudeCodeHasAllTheHashesOfTheLast() {
        assertEachTurnContinuesTheLast(Api.MESSAGES, turn -> claudeCode("Fix it", turn));
    }

    @Test
    void aTurnOfCodexHasAllTheHashesOfTheLast() {
        assertEachTurnContinuesTheLast(Api.RESPONSES, turn -> codex("Fix it", turn));
    }

    @Test
    void sessionsShareTheHashesOfTheirToolsAndSystemPromptAndNoMore() {
        List<Affinity.Prefix> one = prefixes(Api.MESSAGES, claudeCode("Fix it", 3));
        List<Long> other = hashes(Api.MESSAGES, claudeCode("Test it", 4));

        double shared = one.stream()
                .filter(prefix -> other.contains(prefix.hash()))
                .mapToDouble(Affinity.Prefix::share)
                .max()
                .orElse(0);

        // About 30,000 bytes of 124,000, and hashes lie a quarter apart.
        assertThat(shared).isBetween(0.19, 0.25);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'cache_salt':'a'", "'lora_path':'a'"})
    void aSaltOrAnAdapterSharesNothing(String field) {
        String plain = "{'prompt':'" + RULES + "'}";

        assertThat(hashes(Api.COMPLETIONS, "{" + field + "," + plain.substring(1)))
                .isNotEmpty()
                .doesNotContainAnyElementsOf(hashes(Api.COMPLETIONS, plain));
    }

    @Test
    void onlyTheBeginningOfAHugePromptIsHashed() {
        List<Affinity.Prefix> prefixes = prefixes(Api.COMPLETIONS, "{'prompt':'" + "x".repeat(10 << 20) + "'}");

        assertThat(prefixes.get(prefixes.size() - 1).share()).isCloseTo(0.09, within(0.01));
    }
}
