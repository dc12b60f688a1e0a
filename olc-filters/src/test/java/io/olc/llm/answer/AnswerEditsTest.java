package io.olc.llm.answer;

import static io.olc.llm.Replay.events;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

class AnswerEditsTest {
    private static final Forwarding RUNNING = new Forwarding(null, Forwarding.UsageAsked.RUNNING, Set.of(), null);
    private static final Forwarding OWNED = new Forwarding(
            null,
            Forwarding.UsageAsked.NONE,
            Set.of(),
            new Forwarding.Tenancy(null, null, id -> "+" + id.length(), true));

    private static final String USAGE = "'usage':{'prompt_tokens':5,'completion_tokens':3,'more':{'usage':'}'}}";
    private static final String CHOICES = "'choices':[{'index':0,'delta':{'content':'a','usage':1}}]";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {C,U}         | {C}
            {U,C}         | {C}
            {C , U ,"z":1} | {C ,"z":1}
            """)
    void runningUsageIsTakenOutWhereverItIs(String event, String delivered) {
        Replay.Result result = Replay.atEverySplit(
                Replay.request(Api.CHAT, "{'stream':true}"),
                RUNNING,
                Replay.SSE,
                events(event.replace("C", CHOICES).replace("U", USAGE), "{'choices':[]," + USAGE + "}", "[DONE]"));

        assertThat(result.body()).isEqualTo(events(delivered.replace("C", CHOICES), "[DONE]"));
        assertThat(result.usage()).isEqualTo(new Usage(5, 0, 3, false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            null                                                 | 0
            {"continuous_usage_stats":true}                      | 0
            {"include_usage":true}                               | 1
            {"include_usage":true,"continuous_usage_stats":true} | 8
            """)
    void aCallerGetsTheUsageThatItAskedVllmFor(String options, int eventsWithUsage) {
        LlmRequest request = Replay.request(Api.CHAT, "{'stream':true,'stream_options':" + options + "}");
        ByteBuf sent = request.forBackend(RUNNING);
        assertThat(sent.toString(UTF_8)).contains("\"include_usage\":true", "\"continuous_usage_stats\":true");
        sent.release();

        Replay.Result result = Replay.atEverySplit(
                request, RUNNING, Replay.SSE, Replay.recording("vllm/chat-stream-continuous-usage.response.sse"));

        assertThat(result.body()
                        .lines()
                        .filter(line -> line.startsWith("data: {"))
                        .map(line -> JsonMapper.shared().readTree(line.substring(6))))
                .filteredOn(event -> event.has("usage"))
                .hasSize(eventsWithUsage);
        assertThat(result.usage().outputTokens()).isEqualTo(6);
    }

    @Test
    void usageIsTakenOutOfAnEventTooLargeToHold() {
        String start = "{'choices':[{'delta':{'content':'" + "x".repeat(100_000) + "'}}]";

        assertThat(new Replay(Replay.request(Api.CHAT, "{'stream':true}"), RUNNING, Replay.SSE)
                        .send(events(start + "," + USAGE + "}"), 30_000)
                        .end()
                        .body())
                .isEqualTo(events(start + "}"));
    }

    @Test
    void onlyAResponsesOwnIdsAreMarked() {
        String response = "{'id':'r1%s','previous_response_id':'r00%s','metadata':{'id':'r2'},'output':[{'id':'m'}]}";
        LlmRequest request = Replay.request(Api.RESPONSES, "{}");
        String event = "{'type':'response.created','response':" + response + "}";

        assertThat(Replay.atEverySplit(request, OWNED, Replay.JSON, Replay.json(response.formatted("", "")))
                        .body())
                .isEqualTo(Replay.json(response.formatted("+2", "+3")));
        assertThat(Replay.atEverySplit(request, OWNED, Replay.SSE, events(event.formatted("", "")))
                        .body())
                .isEqualTo(events(event.formatted("+2", "+3")));
    }
}
