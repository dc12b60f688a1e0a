package io.olc.llm.dialect;

import static io.olc.llm.Replay.ESTIMATED_INPUT;
import static io.olc.llm.Replay.JSON;
import static io.olc.llm.Replay.SSE;
import static io.olc.llm.Replay.atEverySplit;
import static io.olc.llm.Replay.events;
import static io.olc.llm.Replay.json;
import static io.olc.llm.Replay.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.llm.Replay.Result;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shapes of vLLM and SGLang, written by hand from their source. */
class OpenAiMeterTest {
    private static final LlmRequest STREAM = request(Api.CHAT, "{'stream':true}");
    private static final String ROLE = "{'choices':[{'index':0,'delta':{'role':'assistant','content':''}}]}";
    private static final String FINISH = "{'choices':[{'index':0,'delta':{},'finish_reason':'stop'}],'usage':null}";
    private static final String USAGE = "{'choices':[]," + usage(12, 3) + "}";
    private static final String ERROR = "{'error':{'message':'Queue full','type':'x','param':null,'code':503}}";

    private static String text(String content) {
        return "{'choices':[{'index':0,'delta':{'content':'" + content + "'},'finish_reason':null}],'usage':null}";
    }

    private static String usage(Object input, Object output) {
        return "'usage':{'prompt_tokens':" + input + ",'completion_tokens':" + output + "}";
    }

    private static String running(int index, int input, int output) {
        return "{'choices':[{'index':" + index + ",'text':'a'}]," + usage(input, output) + "}";
    }

    @Test
    void removesOnlyTheUsageChunk() {
        String extension = "{'choices':[],'sglext':{'routed_experts':'AAAA'},'usage':null}";
        String before = ": keep-alive\n\n" + events(ROLE, text("Hi"), FINISH, extension);

        assertThat(atEverySplit(STREAM, true, SSE, before + events(USAGE, "[DONE]")))
                .isEqualTo(new Result(before + events("[DONE]"), new Usage(12, 0, 3, false), true, true, false));
    }

    @Test
    void ollamasZerosBesideEachChoiceAreNoCount() {
        String body = events(running(0, 0, 0), running(0, 0, 0));

        assertThat(atEverySplit(STREAM, true, SSE, body).usage()).isEqualTo(new Usage(ESTIMATED_INPUT, 0, 2, true));
        assertThat(atEverySplit(STREAM, true, SSE, body + events(USAGE)).usage())
                .isEqualTo(new Usage(12, 0, 3, false));
    }

    @Test
    void keepsUsageThatTheCallerOrNobodyAskedFor() {
        LlmRequest asked = request(Api.CHAT, "{'stream':true,'stream_options':{'include_usage':'yes'}}");
        String body = events(text("Hi"), USAGE, "[DONE]");

        assertThat(atEverySplit(asked, true, SSE, body).body()).isEqualTo(body);
        assertThat(atEverySplit(STREAM, false, SSE, body).body()).isEqualTo(body);
    }

    @Test
    void lookalikesInOutputAreOnlyOutput() {
        String quoted = text("\\'}}],\\'usage\\':{\\'prompt_tokens\\':9},\\'error\\':1 data: [DONE]\\\\");
        String nested = "{'choices':[{'delta':{'error':{}," + usage(9, 9) + "}}],'x':{'error':{}," + usage(9, 9) + "}}";
        String body = events(quoted, nested, "{'choices':[],'error':null}");

        Result result = atEverySplit(STREAM, true, SSE, body);

        assertThat(result.body()).isEqualTo(body);
        assertThat(result.usage().inputTokens()).isEqualTo(ESTIMATED_INPUT);
        assertThat(result.failed()).isFalse();
        assertThat(result.complete()).isFalse();
    }

    @Test
    void continuousUsageIsCumulativeForEachChoice() {
        Replay replay = new Replay(request(Api.COMPLETIONS, "{'prompt':['a','b'],'n':2,'stream':true}"), true, SSE);

        replay.send(events(running(0, 10, 1), running(1, 10, 1), running(0, 10, 4)));
        assertThat(replay.meter.outputSoFar()).isEqualTo(5);
        assertThat(replay.usage().estimated()).as("one prompt is uncounted").isTrue();

        replay.send(events(running(2, 20, 2), running(3, 20, 2)));
        assertThat(replay.usage()).isEqualTo(new Usage(30, 0, 9, false));

        replay.send(events("{'choices':[]," + usage(30, 11) + "}"));
        assertThat(replay.usage()).isEqualTo(new Usage(30, 0, 11, false));
    }

    @Test
    void aCancelledStreamCostsItsEventsSoFar() {
        Replay replay = new Replay(STREAM, true, SSE).send(": keep-alive\n\n");
        assertThat(replay.meter.sawOutput()).isFalse();

        replay.send(events(ROLE)
                + events(text(" the"), text(" elephant"), text("天"), text(".")).repeat(25));

        assertThat(replay.meter.sawOutput()).isTrue();
        assertThat(replay.usage()).isEqualTo(new Usage(ESTIMATED_INPUT, 0, 100, true));
    }

    @Test
    void batchedTokensAreEstimatedFromTheirSizeUpToTheCap() {
        String body = events(text(" word".repeat(10))).repeat(20);
        LlmRequest capped = request(Api.CHAT, "{'stream':true,'max_tokens':150}");
        LlmRequest capIgnored = request(Api.CHAT, "{'stream':true,'max_completion_tokens':1}");

        assertThat(new Replay(STREAM, true, SSE).send(body).meter.outputSoFar()).isBetween(180L, 240L);
        assertThat(new Replay(capped, true, SSE).send(body).meter.outputSoFar()).isEqualTo(150);
        assertThat(new Replay(capIgnored, true, SSE).send(body).meter.outputSoFar())
                .isEqualTo(20);
    }

    @Test
    void reasoningAndToolCallsAreOutput() {
        String body = events(
                "{'choices':[{'delta':{'reasoning':' maybe','reasoning_content':' maybe'}}]}",
                "{'choices':[{'delta':{'tool_calls':[{'function':{'arguments':'{\\'city'}}]}}]}");

        assertThat(new Replay(STREAM, true, SSE).send(body.repeat(10)).meter.outputSoFar())
                .isEqualTo(20);
    }

    @Test
    void anErrorEventIsAFailure() {
        String early = events(ERROR, "[DONE]");
        String late = events(text("a"), text("b"), ERROR, "[DONE]");

        assertThat(atEverySplit(STREAM, true, SSE, early))
                .isEqualTo(new Result(early, new Usage(ESTIMATED_INPUT, 0, 0, true), false, true, true));
        assertThat(atEverySplit(STREAM, true, SSE, late))
                .isEqualTo(new Result(late, new Usage(ESTIMATED_INPUT, 0, 2, true), true, true, true));
    }

    @Test
    void finishReasonsCompleteAStreamOnlyAtItsEnd() {
        Replay finished = new Replay(STREAM, true, SSE).send(events(text("a"), FINISH));
        Replay oneOfTwo = new Replay(request(Api.CHAT, "{'stream':true,'n':2}"), true, SSE).send(events(FINISH));

        assertThat(finished.meter.complete()).isFalse();
        assertThat(finished.end().complete()).isTrue();
        assertThat(oneOfTwo.end().complete()).isFalse();
        assertThat(new Replay(STREAM, true, SSE).send(events("[DONE]")).meter.complete())
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"-5", "1000000001", "18446744073709551617", "1e30", "2.5", "'7'", "true", "{}"})
    void absurdCountsAreReplacedByEstimates(String count) {
        String body = events(text("a"), "{'choices':[]," + usage(count, count) + "}");

        assertThat(atEverySplit(STREAM, true, SSE, body).usage()).isEqualTo(new Usage(ESTIMATED_INPUT, 0, 1, true));
    }

    @Test
    void aDocumentAnswersAStreamRequest() {
        String body = json("{\n 'usage' : { 'prompt_tokens' : 5.0 , 'completion_tokens' : 2\n,"
                + "'prompt_tokens_details':{'cached_tokens':9}}}\n");

        assertThat(atEverySplit(STREAM, true, JSON, body))
                .isEqualTo(new Result(body, new Usage(5, 5, 2, false), true, true, false));
    }

    @Test
    void aDocumentWithoutUsageIsEstimatedFromItsText() {
        String body = json("{'choices':[{'message':{'content':'" + "\\u5929a".repeat(100) + "'}}]}");

        assertThat(atEverySplit(STREAM, true, JSON, body).usage()).isEqualTo(new Usage(ESTIMATED_INPUT, 0, 99, true));
    }

    @Test
    void choicesThatLlamaCppLeftUncountedAreEstimated() {
        String body = Replay.recording("chat-n2.response.json").replaceFirst("length", "stop");

        assertThat(atEverySplit(request(Api.CHAT, "{'n':2}"), true, JSON, body).usage())
                .isEqualTo(new Usage(25, 24, 15, true));
    }

    @Test
    void whatIsNotJsonIsNeitherOutputNorComplete() {
        String body = json("<html>{" + usage(1, 1) + "}</html>");

        assertThat(atEverySplit(STREAM, true, "text/html", body))
                .isEqualTo(new Result(body, new Usage(ESTIMATED_INPUT, 0, 0, true), false, false, false));
    }
}
