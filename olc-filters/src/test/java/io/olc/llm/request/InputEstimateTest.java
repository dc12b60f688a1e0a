package io.olc.llm.request;

import static io.olc.llm.Replay.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.llm.Api;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputEstimateTest {
    private static final LlmRequest PROSE = request(Api.COMPLETIONS, "{'prompt':'" + "x".repeat(1200) + "'}");

    private final InputEstimator estimator = new InputEstimator();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            COMPLETIONS     | {'prompt':'aé天😀\\n','user':'ignored','stop':['x']}                 | 11 | 0
            COMPLETIONS     | {'prompt':'\\u0061\\u00e9\\u5929\\ud83d\\ude00\\u000a'}              | 11 | 0
            COMPLETIONS     | {'prompt':[[1,2,3],[4]]}                                             | 0  | 4
            CHAT            | {'messages':[{'role':'user','content':'abc'},{'content':'d'}]}       | 8  | 11
            CHAT            | {'messages':[{'content':[{'image_url':{'url':'data:,AAAA'}}]}]}      | 0  | 1031
            CHAT            | {'messages':[{'content':[{'input_audio':{'data':'AAAA'}}]}]}         | 0  | 1031
            CHAT            | {'tools':[{'name':'f'}]}                                             | 15 | 0
            MESSAGES        | {'messages':[{'content':[{'source':{'data':'AA','type':'base64'}}]}]} | 0 | 1031
            MESSAGES        | {'messages':[{'content':[{'source':{'data':'ab','type':'text'}}]}]}  | 2  | 7
            MESSAGES        | {'messages':[{'content':[{'input':{'file':'ab'}}]}]}                 | 14 | 7
            RESPONSES       | {'instructions':'ab','input':'cde'}                                  | 5  | 11
            RERANK          | {'documents':['a','b','c'],'query':'query'}                          | 18 | 0
            SCORE           | {'text_1':['ab','cd'],'text_2':['e','f']}                            | 6  | 0
            OLLAMA_GENERATE | {'PROMPT':'abc','images':['AAAA','AAAA'],'context':[1,2]}            | 3  | 2050
            """)
    void measuresWhatFeedsThePrompt(Api api, String body, long textBytes, long fixedTokens) {
        LlmRequest request = request(api, body);

        assertThat(request.textBytes()).isEqualTo(textBytes);
        assertThat(request.fixedTokens()).isEqualTo(fixedTokens);
    }

    @Test
    void onlyCountingTokensIsFree() {
        assertThat(estimator.estimate("m", request(Api.CHAT, "{}"))).isEqualTo(1);
        assertThat(estimator.estimate("m", request(Api.COUNT_TOKENS, "{'system':'abc'}")))
                .isZero();
    }

    @Test
    void learnsEachModelsRatioSlowly() {
        estimator.learn("dense", PROSE, 400);
        assertThat(estimator.estimate("dense", PROSE)).isBetween(301L, 305L);

        teach("dense", PROSE, 400);
        assertThat(estimator.estimate("dense", PROSE)).isBetween(398L, 400L);
        assertThat(estimator.estimate("other", PROSE)).isEqualTo(300);
    }

    @Test
    void oddPromptsMoveEstimatesOnlySoFar() {
        teach("high", PROSE, 1_000_000);
        teach("low", PROSE, 1);

        assertThat(estimator.estimate("high", PROSE)).isBetween(590L, 600L);
        assertThat(estimator.estimate("low", PROSE)).isBetween(200L, 205L);
    }

    @Test
    void mediaHiddenHistoryAndShortPromptsTeachNothing() {
        String text = "x".repeat(1200);
        teach("m", request(Api.OLLAMA_GENERATE, "{'prompt':'" + text + "','images':['AAAA']}"), 9000);
        teach("m", request(Api.RESPONSES, "{'input':'" + text + "','previous_response_id':'r'}"), 9000);
        teach("m", request(Api.COMPLETIONS, "{'prompt':'x'}"), 9000);

        assertThat(estimator.estimate("m", PROSE)).isEqualTo(300);
    }

    private void teach(String model, LlmRequest request, long reported) {
        for (int i = 0; i < 300; i++) {
            estimator.learn(model, request, reported);
        }
    }
}
