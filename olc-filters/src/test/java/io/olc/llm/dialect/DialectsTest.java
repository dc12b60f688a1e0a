package io.olc.llm.dialect;

import static io.olc.llm.Replay.ESTIMATED_INPUT;
import static io.olc.llm.Replay.JSON;
import static io.olc.llm.Replay.NDJSON;
import static io.olc.llm.Replay.SSE;
import static io.olc.llm.Replay.atEverySplit;
import static io.olc.llm.Replay.events;
import static io.olc.llm.Replay.json;
import static io.olc.llm.Replay.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.llm.Api;
import io.olc.llm.Replay.Result;
import io.olc.model.Usage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Messages, Responses, Ollama and the pooling APIs, in shapes written by hand from their source. */
class DialectsTest {
    private static final String OLLAMA_TEXT = json("{'message':{'role':'assistant','content':'Hi'},'done':false}\n");

    private static Result play(Api api, String contentType, String body) {
        Result result = atEverySplit(request(api, "{'stream':true}"), true, contentType, body);
        assertThat(result.body()).isEqualTo(body);
        return result;
    }

    @Test
    void anthropicUsageIsOverwrittenFieldByField() {
        String start = events(
                "{'type':'message_start','message':{'usage':"
                        + "{'input_tokens':30,'cache_creation_input_tokens':5,'output_tokens':1}}}",
                "{'type':'content_block_delta','delta':{'type':'input_json_delta','partial_json':'{'}}");
        String whole = start
                + events(
                        "{'type':'message_delta','delta':{},'usage':{'output_tokens':4}}",
                        "{'type':'message_delta','delta':{'stop_reason':'end_turn'},'usage':{'input_tokens':10,"
                                + "'cache_read_input_tokens':20,'cache_creation_input_tokens':null,'output_tokens':9}}",
                        "{'type':'message_stop'}",
                        "[DONE]");

        assertThat(play(Api.MESSAGES, SSE, start))
                .isEqualTo(new Result(start, new Usage(35, 0, 1, true), true, false, false));
        assertThat(play(Api.MESSAGES, SSE, whole))
                .isEqualTo(new Result(whole, new Usage(35, 20, 9, false), true, true, false));
    }

    @Test
    void anthropicPingsAndErrorsAreNotOutput() {
        String body = events("{'type':'message_start','message':{'usage':{'input_tokens':0}}}", "{'type':'ping'}")
                + "event: error\n"
                + events("{'code':500,'type':'server_error'}");

        assertThat(play(Api.MESSAGES, SSE, body))
                .isEqualTo(new Result(body, new Usage(ESTIMATED_INPUT, 0, 0, true), false, false, true));
    }

    @ParameterizedTest
    @CsvSource({"completed,false", "incomplete,false", "failed,true"})
    void responsesEndInThreeWays(String ending, boolean failed) {
        String body = events(
                "{'type':'response.output_text.delta','delta':'Hi'}",
                "{'response':{'usage':{'input_tokens':7,'output_tokens':3}},'type':'response." + ending + "'}");

        assertThat(play(Api.RESPONSES, SSE, body))
                .isEqualTo(new Result(body, new Usage(7, 0, 3, false), true, true, failed));
    }

    @Test
    void responsesOpeningEventsAreNeitherOutputNorUsage() {
        String body = events(
                "{'type':'response.created','response':{'error':null,'usage':{'input_tokens':0,'output_tokens':0}}}",
                "{'type':'response.in_progress','response':{}}",
                "{'type':'error','code':'server_error','message':'x'}");

        assertThat(play(Api.RESPONSES, SSE, body))
                .isEqualTo(new Result(body, new Usage(ESTIMATED_INPUT, 0, 0, true), false, false, true));
    }

    @Test
    void ollamaLeavesOutZeroCounts() {
        String body = OLLAMA_TEXT + json("{'message':{'content':''},'done':true,'eval_count':2}");

        assertThat(play(Api.OLLAMA_CHAT, NDJSON, body))
                .isEqualTo(new Result(body, new Usage(0, 0, 2, false), true, true, false));
    }

    @Test
    void ollamasCachedCountIsPartOfItsInput() {
        String body = json("{'done':true,'prompt_eval_count':9,'prompt_eval_cached_count':5,'eval_count':2}");

        assertThat(play(Api.OLLAMA_CHAT, NDJSON, body).usage()).isEqualTo(new Usage(9, 5, 2, false));
    }

    @Test
    void sglangsResponseHasTheUsageOfAChat() {
        String body =
                json("{'usage':{'prompt_tokens':9,'completion_tokens':2,'prompt_tokens_details':{'cached_tokens':5}}}");

        assertThat(play(Api.RESPONSES, JSON, body).usage()).isEqualTo(new Usage(9, 5, 2, false));
    }

    @Test
    void ollamaFailsWithALine() {
        String body = OLLAMA_TEXT + json("{'error':'runner stopped'}\n");

        assertThat(play(Api.OLLAMA_CHAT, NDJSON, body))
                .isEqualTo(new Result(body, new Usage(ESTIMATED_INPUT, 0, 1, true), true, false, true));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            RERANK          | {'results':[{'usage':{'total_tokens':1}}],'usage':{'total_tokens':40}}  | 40 | 0 | false
            SCORE           | {'usage':{'prompt_tokens':9,'total_tokens':9,'completion_tokens':0}}    | 9  | 0 | false
            RERANK          | [{'score':0.5,'index':0}]                                               | 77 | 0 | true
            COUNT_TOKENS    | {'input_tokens':25}                                                     | 0  | 0 | false
            OLLAMA_EMBED    | {'embeddings':[[0.1,-2e-3]],'prompt_eval_count':8}                      | 8  | 0 | false
            OLLAMA_GENERATE | {'response':'a','done':true,'prompt_eval_count':6,'eval_count':3}       | 6  | 3 | false
            OLLAMA_GENERATE | {'response':'a','done':true,'prompt_eval_count':-6,'eval_count':-3}     | 77 | 1 | true
            """)
    void readsDocuments(Api api, String body, long input, long output, boolean estimated) {
        assertThat(play(api, JSON, json(body)))
                .isEqualTo(new Result(json(body), new Usage(input, 0, output, estimated), true, true, false));
    }
}
