package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.llm.Api;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AnswerRecorderTest {
    private static final String TOOL_CALLS =
            "[{'id':'a','type':'function','function':{'name':'f','arguments':'{\\'x\\':1}'}},"
                    + "{'id':'b','type':'function','function':{'name':'g','arguments':'{}'}}]";
    private static final String BLOCKS =
            "[{'type':'thinking','thinking':'hm','signature':'sig'},{'type':'text','text':'né'},"
                    + "{'type':'tool_use','id':'a','name':'f','input':{'x':0.12345678901234567891}},"
                    + "{'type':'tool_use','id':'b','name':'g','input':{}}]";

    @Test
    void joinsStreamedText() {
        String body = delta("'role':'assistant','reasoning':'hm'") + ": ping\n\n" + delta("'content':'né'")
                + delta("'content':'你好'") + "data: {'choices':[],'usage':{}}\n\ndata: [DONE]";

        assertThat(record(Api.CHAT, true, 1000, body)).isEqualTo("{'role':'assistant','content':'né你好'}");
    }

    @Test
    void assemblesInterleavedToolCallsAsTheDocumentHasThem() {
        String stream = delta("'reasoning':'hm'")
                + delta("'tool_calls':[{'index':0,'id':'a','function':{'name':'f','arguments':'{\\'x'}}]")
                + delta("'tool_calls':[{'index':1,'id':'b','function':{'name':'g','arguments':''}}]")
                + delta("'tool_calls':[{'index':0,'id':'a','function':{'name':'f','arguments':'\\':1}'}}]");
        String message = "{'role':'assistant','content':null,'reasoning':'hm','tool_calls':" + TOOL_CALLS + "}";

        assertThat(record(Api.CHAT, true, 1000, stream)).isEqualTo(message);
        assertThat(record(Api.CHAT, false, 1000, "{'choices':[\n{'message':" + message + "}]}"))
                .isEqualTo(message);
    }

    @Test
    void assemblesBlocksAsTheDocumentHasThem() {
        String stream = start(0, "'type':'thinking','thinking':''")
                + more(0, "'thinking':'hm'")
                + more(0, "'signature':'sig'")
                + start(1, "'type':'text','text':'n'")
                + more(1, "'text':'é'")
                + start(2, "'type':'tool_use','id':'a','name':'f','input':{}")
                + more(2, "'partial_json':'{\\'x\\':'")
                + more(2, "'partial_json':'0.12345678901234567891}'")
                + start(3, "'type':'tool_use','id':'b','name':'g','input':{}")
                + more(3, "'partial_json':''")
                + start(4, "'type':'text','text':''");
        String message = "{'role':'assistant','content':" + BLOCKS + "}";

        assertThat(record(Api.MESSAGES, true, 1000, stream)).isEqualTo(message);
        assertThat(record(Api.MESSAGES, false, 1000, "{'id':'m','content':" + BLOCKS + "}"))
                .isEqualTo(message);
    }

    @Test
    void capsTheMessageAndNotTheStream() {
        String body = delta("'content':'a'").repeat(2000);
        String message = "{'role':'assistant','content':'" + "a".repeat(2000) + "'}";

        assertThat(record(Api.CHAT, true, message.length(), body)).isEqualTo(message);
        assertThat(record(Api.CHAT, true, message.length() - 1, body)).isNull();
    }

    @Test
    void keepsNothingThatWouldSpoilLaterTurns() {
        String text = delta("'content':'a'");

        assertThat(record(Api.CHAT, true, 1000, text + "data: {'error':{}}\n\n"))
                .isNull();
        assertThat(record(Api.CHAT, true, 1000, text + "data: {'choi")).isNull();

        assertThat(record(Api.CHAT, false, 1000, "<html>")).isNull();
        assertThat(record(Api.CHAT, false, 1000, "{}")).isNull();
        assertThat(record(Api.MESSAGES, false, 1000, "{}")).isNull();
    }

    @Test
    void mendsWhatABackendWouldNotTakeBack() {
        String chat = delta("'tool_calls':[{'id':'a','function':{'name':'f','arguments':'{\\'x'}}]");
        String messages = start(0, "'type':'tool_use','id':'a','input':{}") + more(0, "'partial_json':'{\\'x'");

        assertThat(record(
                        Api.CHAT,
                        false,
                        1000,
                        "{'choices':[{'message':{'tool_calls':[{'function':{'arguments':{'x':1}}}]}}]}"))
                .endsWith("'arguments':'{\\'x\\':1}'}}]}");
        assertThat(record(Api.CHAT, true, 1000, chat)).endsWith("{'name':'f','arguments':'{}'}}]}");
        assertThat(record(Api.MESSAGES, true, 1000, messages)).endsWith("[{'type':'tool_use','id':'a','input':{}}]}");
        assertThat(record(Api.MESSAGES, false, 1000, "{'content':[]}"))
                .endsWith("[{'type':'text','text':'(no content)'}]}");
    }

    private static String delta(String members) {
        return "data: {'choices':[{'index':0,'delta':{" + members + "}}]}\n\n";
    }

    private static String start(int index, String members) {
        return "event: content_block_start\ndata: {'type':'content_block_start','index':" + index + ",'content_block':{"
                + members + "}}\n\n";
    }

    private static String more(int index, String members) {
        return "data: {'type':'content_block_delta','index':" + index + ",'delta':{" + members + "}}\n\n";
    }

    /** The message, which must be the same however the response is split and its lines end. */
    private static String record(Api api, boolean stream, long maxBytes, String response) {
        Set<String> messages = new HashSet<>();
        for (String ending : new String[] {"\n", "\r\n"}) {
            byte[] bytes = response.replace('\'', '"').replace("\n", ending).getBytes(UTF_8);
            for (int step : new int[] {1, 7, bytes.length}) {
                AnswerRecorder recorder = AnswerRecorder.of(api, stream, maxBytes);
                for (int at = 0; at < bytes.length; at += step) {
                    ByteBuf chunk = Unpooled.wrappedBuffer(bytes).setIndex(at, Math.min(bytes.length, at + step));
                    recorder.see(chunk);
                    assertThat(chunk.readerIndex()).isEqualTo(at);
                }
                byte[] message = recorder.message();
                messages.add(message == null ? null : new String(message, UTF_8).replace('"', '\''));
            }
        }
        assertThat(messages).hasSize(1);
        return messages.iterator().next();
    }

    @Test
    void theLastEventCountsThoughNoBlankLineComesBeforeDone() {
        AnswerRecorder recorder = AnswerRecorder.of(Api.CHAT, true, 1000);

        recorder.see(Unpooled.wrappedBuffer(
                "data: {\"choices\":[{\"delta\":{\"content\":\"A\"}}]}\ndata: [DONE]\n\n".getBytes(UTF_8)));

        assertThat(recorder.message()).asString(UTF_8).contains("\"A\"");
    }
}
