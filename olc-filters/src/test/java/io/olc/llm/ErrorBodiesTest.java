package io.olc.llm;

import static io.olc.llm.Replay.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

class ErrorBodiesTest {
    private static final Refusal UNKNOWN_MODEL = Refusal.of(ErrorCode.MODEL_NOT_FOUND, "No such model");

    @Test
    void eachApiHasItsShape() {
        assertThat(ErrorBodies.json(null, UNKNOWN_MODEL, "r1"))
                .asString()
                .isEqualTo(json("{'error':{'message':'No such model','type':'invalid_request_error','param':null,"
                        + "'code':'model_not_found'}}"));
        assertThat(ErrorBodies.json(Api.COUNT_TOKENS, UNKNOWN_MODEL, "r1"))
                .asString()
                .isEqualTo(json("{'type':'error','error':{'type':'not_found_error','message':'No such model',"
                        + "'code':'model_not_found'},'request_id':'r1'}"));
        assertThat(ErrorBodies.json(Api.OLLAMA_EMBED, UNKNOWN_MODEL, "r1"))
                .asString()
                .isEqualTo(json("{'error':'No such model','code':'model_not_found'}"));
    }

    @ParameterizedTest
    @CsvSource({"REQUESTS,requests", "TOKENS,tokens", "OUTPUT_TOKENS,tokens"})
    void aRateNamesItsUnit(Unit unit, String type) {
        Refusal refusal = new Refusal(ErrorCode.RATE_LIMIT_EXCEEDED, "m", "r", new Refusal.Overrun(unit, 1, 1), 5);

        assertThat(read(refusal, "/error/type")).isEqualTo(type);
    }

    @Test
    void aCallersTextStaysText() {
        String message = "\"},\"x\":\\\n\r\0天😀";

        assertThat(read(Refusal.of(ErrorCode.INVALID_REQUEST, message), "/error/message"))
                .isEqualTo(message);
    }

    private static String read(Refusal refusal, String pointer) {
        return JsonMapper.shared()
                .readTree(ErrorBodies.json(Api.CHAT, refusal, "r1"))
                .at(pointer)
                .asString();
    }
}
