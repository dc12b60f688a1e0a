package io.olc.llm.answer;

import static io.olc.llm.Replay.JSON;
import static io.olc.llm.Replay.NDJSON;
import static io.olc.llm.Replay.SSE;
import static io.olc.llm.Replay.events;
import static io.olc.llm.Replay.json;
import static io.olc.llm.Replay.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a meter holds back, and what the client gets when a stream is broken off. */
class HoldingTest {
    private static final Refusal SPENT = Refusal.of(ErrorCode.INSUFFICIENT_QUOTA, "Spent");
    private static final String OPENAI_ERROR =
            "'error':{'message':'Spent','type':'insufficient_quota','param':null,'code':'insufficient_quota'}";
    private static final String EVENT = events("{'choices':[{'delta':{'content':'a'}}]}");

    private static Replay stream(Api api, String contentType) {
        return new Replay(request(api, "{'stream':true}"), true, contentType);
    }

    private static String brokenOff(Replay replay) {
        replay.deliver(replay.meter.errorEvent(SPENT));
        return replay.delivered();
    }

    @Test
    void wholeEventsPassInTheirOwnBuffer() {
        ByteBuf chunk = Unpooled.wrappedBuffer((EVENT + EVENT).getBytes(UTF_8));

        assertThat(stream(Api.CHAT, SSE).meter.pass(chunk)).isSameAs(chunk);
        assertThat(chunk.toString(UTF_8)).isEqualTo(EVENT + EVENT);
    }

    @Test
    void aLargeEventStreamsThroughAndIsStillRead() {
        String start = json("data: {'type':'response.completed','response':{'output':'") + "x".repeat(1 << 20);
        String rest = json("','usage':{'input_tokens':7,'output_tokens':700}}}\n\n");
        Replay replay = stream(Api.RESPONSES, SSE);

        assertThat(replay.send(start, 5000).delivered()).isEqualTo(start);
        assertThat(replay.send(rest + "data: {").delivered()).isEqualTo(start + rest);
        assertThat(replay.usage()).isEqualTo(new Usage(7, 0, 700, false));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLargeDocumentIsNeverHeld(boolean usageFirst) {
        String usage = "'usage':{'prompt_tokens':700}";
        String data = "'data':[" + ("{'embedding':[" + "-0.0123456789e-2,".repeat(1000) + "1]},").repeat(600) + "{}]";
        String unclosed = json("{" + (usageFirst ? usage + "," + data : data + "," + usage));
        Replay replay = stream(Api.EMBEDDINGS, JSON).send(unclosed, 4096);

        assertThat(replay.delivered().length()).isEqualTo(unclosed.length());
        assertThat(replay.meter.complete()).isFalse();
        assertThat(replay.usage()).isEqualTo(new Usage(700, 0, 0, false));
        assertThat(replay.send("}").meter.complete()).isTrue();
    }

    @Test
    void anErrorEventReplacesAHeldPart() {
        assertThat(brokenOff(stream(Api.CHAT, SSE).send(EVENT + "data: {\"choi")))
                .isEqualTo(EVENT + events("{" + OPENAI_ERROR + "}"));
    }

    @Test
    void anErrorEventStartsAfreshAfterAPartThatWasSent() {
        String large = "data: \"" + "x".repeat(Meter.MAX_HELD_BYTES);
        Replay ended = stream(Api.CHAT, SSE).send("data: {");
        ended.end();

        assertThat(brokenOff(stream(Api.CHAT, SSE).send(large)))
                .isEqualTo(large + "\n\n" + events("{" + OPENAI_ERROR + "}"));
        assertThat(brokenOff(ended)).isEqualTo("data: {\n\n" + events("{" + OPENAI_ERROR + "}"));
    }

    @Test
    void errorEventsAreInEachDialect() {
        String created = events("{'type':'response.created','sequence_number':4}");

        assertThat(brokenOff(stream(Api.RESPONSES, SSE).send(created)))
                .isEqualTo(created + "event: error\n"
                        + events("{'type':'error','code':'insufficient_quota','message':'Spent','param':null,"
                                + "'sequence_number':5," + OPENAI_ERROR + "}"));
        assertThat(brokenOff(stream(Api.MESSAGES, SSE)))
                .isEqualTo("event: error\n"
                        + events("{'type':'error','error':"
                                + "{'type':'rate_limit_error','message':'Spent','code':'insufficient_quota'}}"));
        assertThat(brokenOff(stream(Api.OLLAMA_CHAT, NDJSON).send("{\"mess")))
                .isEqualTo(json("{'error':'Spent','code':'insufficient_quota'}\n"));
    }
}
