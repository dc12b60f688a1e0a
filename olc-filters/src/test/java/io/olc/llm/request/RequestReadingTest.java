package io.olc.llm.request;

import static io.olc.llm.Replay.request;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.netty.buffer.ByteBuf;
import io.olc.llm.Api;
import io.olc.llm.Replay;
import io.olc.model.ErrorCode;
import io.olc.model.RefusedException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestReadingTest {
    private static void assertRefused(ThrowingCallable read, String cause) {
        assertThatExceptionOfType(RefusedException.class)
                .isThrownBy(read)
                .withMessageContaining(cause)
                .matches(e -> e.refusal().code() == ErrorCode.INVALID_REQUEST);
    }

    @ParameterizedTest
    @EnumSource(Api.class)
    void anApiIsFoundUnderAnyPrefix(Api api) {
        assertThat(api.paths()).allMatch(path -> Api.endingAtPool("/team/a" + path) == api);
        assertThat(Api.endingAtPool(api.path() + "/other")).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CHAT        | {}                                                    | 1 | -1
            CHAT        | {'max_tokens':null,'n':null}                          | 1 | -1
            CHAT        | {'max_tokens':'300','n':'2'}                          | 2 | 300
            CHAT        | {'max_tokens':' +1_000.0 '}                           | 1 | 1000
            CHAT        | {'max_tokens':1e3,'n':true}                           | 1 | 1000
            CHAT        | {'max_tokens':5,'max_completion_tokens':9}            | 1 | 9
            CHAT        | {'max_tokens':5,'n_predict':50,'n':2,'n_cmpl':3}      | 3 | 50
            CHAT        | {'max_tokens':5,'n_predict':-1}                       | 1 | -1
            CHAT        | {'n_predict':1}                                       | 1 | -1
            CHAT        | {'max_completion_tokens':9}                           | 1 | 9
            COMPLETIONS | {'max_completion_tokens':1}                           | 1 | -1
            CHAT        | {'max_output_tokens':5,'options':{'num_predict':5}}   | 1 | -1
            CHAT        | {'max_tokens':99999999999999999999999,'n':4}          | 4 | 250000000000
            CHAT        | {'max_tokens':1e99,'n':1e99}                    | 1000000 | 1000000
            COMPLETIONS | {'prompt':['a','b','c'],'n':2,'max_tokens':7}         | 6 | 7
            CHAT_BATCH  | {'messages':[[{},{}],[{}],[{}]],'max_tokens':7}       | 3 | 7
            COMPLETIONS | {'prompt':[1,2,3]}                                    | 1 | -1
            COMPLETIONS | {'prompt':[[1,2,3],[4]]}                              | 2 | -1
            RESPONSES   | {'max_output_tokens':8,'max_tokens':99,'n':5}         | 1 | 8
            MESSAGES    | {'max_tokens':8}                                      | 1 | 8
            OLLAMA_CHAT | {'options':{'stop':['a'],'num_predict':8},'n':2}      | 1 | 8
            OLLAMA_CHAT | {'options':{'num_predict':0},'max_tokens':5}          | 1 | -1
            EMBEDDINGS  | {'input':['a','b'],'max_tokens':5}                    | 1 | 0
            """)
    void readsChoicesAndCap(Api api, String body, long choices, long cap) {
        LlmRequest request = request(api, body);

        assertThat(request.choices()).isEqualTo(choices);
        assertThat(request.outputCap()).isEqualTo(cap);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CHAT         | {}                | false
            CHAT         | {'stream':'Y'}    | true
            CHAT         | {'stream':1.0}    | true
            CHAT         | {'stream':'off'}  | false
            OLLAMA_CHAT  | {}                | true
            OLLAMA_CHAT  | {'stream':null}   | true
            OLLAMA_CHAT  | {'stream':false}  | false
            OLLAMA_EMBED | {}                | false
            """)
    void readsStream(Api api, String body, boolean stream) {
        assertThat(request(api, body).stream()).isEqualTo(stream);
    }

    @Test
    void sglangsTokenIdsAreInput() {
        assertThat(request(Api.CHAT, "{'input_ids':[1,2,3]}").fixedTokens()).isEqualTo(3);
    }

    @Test
    void readsTheTopLevelModel() {
        assertThat(request(Api.CHAT, "\uFEFF{'x':{'model':'a'},'mod\\u0065l':'\\u0062'}")
                        .model())
                .isEqualTo("b");
        assertThat(request(Api.CHAT, "{'model':''}").model()).isNull();
        assertThat(request(Api.CHAT, "{'model':null}").model()).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                          | must be a JSON object
            []                                                          | must be a JSON object
            {}{}                                                        | more after
            {} x                                                        | not valid
            {'messages':[{'content':'a                                  | not valid
            {'messages':['\\\\u12                                       | not valid
            {'messages':[1,                                             | not valid
            {'a':NaN}                                                   | not valid
            {'model':'a','mod\\u0065l':'b'}                             | 'model' appears more than once
            {'priority':1,'priority':2}                                 | 'priority' appears more than once
            {'Model':'a'}                                               | must be spelled 'model'
            {'\\u017Ftream':true}                                       | must be spelled 'stream'
            {'max_to\\u212Aens':1}                                      | must be spelled 'max_tokens'
            {'model':5}                                                 | 'model' must be a string
            {'lora_path':['a']}                                         | 'lora_path' must be a string
            {'stream':2}                                                | 'stream' must be true or false
            {'stream':'maybe'}                                          | 'stream' must be true or false
            {'stream_options':[]}                                       | 'stream_options' must be an object
            {'stream_options':{'include_usage':1,'include_usage':0}}    | 'include_usage' appears more than once
            {'max_tokens':100.5}                                        | 'max_tokens' must be a whole number
            {'max_tokens':'1e3'}                                        | 'max_tokens' must be a whole number
            {'n_cmpl':[2]}                                              | 'n_cmpl' must be a whole number
            {'options':{'num_predict':1,'NUM_PREDICT':9}}               | must be spelled 'num_predict'
            {'options':{},'options':{}}                                 | 'options' appears more than once
            """)
    void refusesWhatABackendCouldReadDifferently(String body, String cause) {
        assertRefused(() -> request(Api.OLLAMA_CHAT, body), cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void refusesOtherEncodings(String charset) {
        assertRefused(() -> Api.CHAT.read("{\"n\":1}".getBytes(Charset.forName(charset)), List.of()), "UTF-8");
    }

    @Test
    void refusesAnOverlongSpelling() {
        assertRefused(() -> Api.CHAT.read("{\"mod\u00C1\u00A5l\":\"a\"}".getBytes(ISO_8859_1), List.of()), "UTF-8");
    }

    @Test
    void refusesInputPastItsLimits() {
        String deepest = "[".repeat(LlmRequest.MAX_DEPTH - 1) + "1" + "]".repeat(LlmRequest.MAX_DEPTH - 1);
        String longName = "m".repeat(LlmRequest.MAX_MODEL_BYTES + 1);
        String longTag = "u".repeat(LlmRequest.MAX_TAG_BYTES + 1);

        assertThat(request(Api.EMBEDDINGS, "{'input':" + deepest + "}").fixedTokens())
                .isEqualTo(1);
        assertRefused(() -> request(Api.EMBEDDINGS, "{'input':[" + deepest + "]}"), "nested more than 128");
        assertRefused(() -> request(Api.CHAT, "{'" + "k".repeat(LlmRequest.MAX_KEY_BYTES + 1) + "':1}"), "a key over");
        assertRefused(() -> request(Api.CHAT, "{'seed':" + "9".repeat(101) + "}"), "a number over");
        assertRefused(() -> request(Api.CHAT, "{'model':'" + longName + "'}"), "at most 512 bytes");
        assertRefused(() -> request(Api.CHAT, "{'user':'" + longTag + "'}", "/user"), "at most 4096 bytes");
    }

    @Test
    void keepsScalarsAtPointers() {
        String[] pointers = {"/user", "/meta/a~1b", "/list/1/on", "/meta", "/none", "/null"};
        String body = "{'user':'u','meta':{'a/b':7,'x':1,'x':2},'list':[{'on':0},{'on':true}],'null':null}";

        assertThat(List.of(pointers))
                .map(request(Api.CHAT, body, pointers)::valueAt)
                .containsExactly("u", "7", "true", null, null, null);
        assertRefused(() -> request(Api.CHAT, "{'meta':{'id':1},'meta':{}}", "/meta/id"), "'meta' appears more");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CHAT        | {'é':1, 'messages' : [{'content':'é'}] ,'n':1} | [{'content':'é'}]
            CHAT        | {'messages':[],'prompt':null}                  | []
            COMPLETIONS | \uFEFF{'prompt':'a\\'b','suffix':'c'}          | 'a\\'b'
            COMPLETIONS | {'prompt':''}                                  | ''
            RESPONSES   | {'instructions':'a','input':'b'}               | `'a''b'`
            MESSAGES    | {'messages':[3],'system':'2','tools':[1]}      | [1]'2'[3]
            MESSAGES    | {'messages':[{'a':1, 'cache_control': {}}]}    | [{'a':1}]
            MESSAGES    | {'messages':[{'cache_control':null,'a':1}]}    | [{'a':1}]
            MESSAGES    | {'system':[{'text':'x-anthropic-billing-header: 1'}]} | [{'text':}]
            MESSAGES    | {'system':'x-anthropic-billing-header: 1'}     | 'x-anthropic-billing-header: 1'
            EMBEDDINGS  | {'input':[[1],[2]]}                            | [[1],[2]]
            EMBEDDINGS  | {'input':12}                                   | 12
            CHAT        | {'meta':{'messages':[1]}}                      | ``
            """)
    void findsWhereThePromptIs(Api api, String body, String prompt) {
        LlmRequest request = request(api, body);
        assertThat(request.prompt().layout().stretches().stream()
                        .map(stretch -> new String(request.body(), stretch.from(), stretch.length(), UTF_8))
                        .collect(Collectors.joining()))
                .isEqualTo(prompt.replace('\'', '"'));
    }

    @Test
    void aLargeBodyIsEditedWithoutACopy() {
        byte[] body = ("{\"model\":\"a\",\"prompt\":\"" + "x".repeat(30 << 20) + "\"}").getBytes(UTF_8);
        LlmRequest request = Api.COMPLETIONS.read(body, List.of());

        ByteBuf edited = request.forBackend(Replay.forwarding("bb", true));
        body[body.length - 3] = 'y';

        assertThat(request.textBytes()).isEqualTo(30 << 20);
        assertThat(edited.toString(0, 14, UTF_8)).isEqualTo("{\"model\":\"bb\",");
        assertThat(edited.toString(edited.writerIndex() - 4, 4, UTF_8)).isEqualTo("xy\"}");
        edited.release();
    }
}
