package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.olc.llm.Api;
import io.olc.model.RefusedException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConversationTest {
    @Test
    void separatesInstructionsFromTheQuestion() {
        Conversation.Question question = Conversation.read(
                request(
                        Api.CHAT,
                        "{'messages':[ {'role':'system'}, {'content':[{'role':'system'}],'role':'user'} ,{'role':'developer'},{'é':1}]}"));

        assertThat(question.system()).isEqualTo(json("{'role':'system'},{'role':'developer'}"));
        assertThat(question.messages()).isEqualTo(json("{'content':[{'role':'system'}],'role':'user'},{'é':1}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'a\\'é'          | 'a\\'é'
            [{'text':'a'} ] | [{'text':'a'} ]
            null            | ``
            """)
    void takesTheSystemValueOfMessages(String value, String kept) {
        assertThat(Conversation.read(request(Api.MESSAGES, "{'system': " + value + " ,'messages':[]}"))
                        .system())
                .isEqualTo(json(kept));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CHAT     | {'S':0} | { 'a':1.0, 'messages' : [ {'q':3} ] ,'z':'é'} | { 'a':1.0, 'messages' : [{'S':0},{'t':1},{'t':2},{'q':3}] ,'z':'é'}
            CHAT     | {'S':0} | {'messages':[{'q':3},{'role':'system'}]} | {'messages':[{'role':'system'},{'t':1},{'t':2},{'q':3}]}
            CHAT     | ``      | {'messages':[]}                  | {'messages':[{'t':1},{'t':2}]}
            MESSAGES | 'S'     | {'messages':[{'q':3}],'z':1}     | {'messages':[{'t':1},{'t':2},{'q':3}],'system':'S','z':1}
            MESSAGES | 'S'     | {'system':null,'messages':[]}    | {'system':'S','messages':[{'t':1},{'t':2}]}
            MESSAGES | 'S'     | {'messages':[],'system':'new'}   | {'messages':[{'t':1},{'t':2}],'system':'new'}
            MESSAGES | ``      | {'messages':[]}                  | {'messages':[{'t':1},{'t':2}]}
            """)
    void putsWhatIsKeptFirstAndChangesNothingElse(Api api, String system, String body, String whole) {
        List<byte[]> turns =
                Stream.of("{'t':1}", "{'t':2}").map(ConversationTest::json).toList();

        assertThat(Conversation.body(request(api, body), json(system), turns))
                .asString(UTF_8)
                .isEqualTo(whole.replace('\'', '"'));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CHAT     | {'n':2,'messages':[]}                     | 'n' must be 1
            CHAT     | {}                                        | list of objects
            CHAT     | {'messages':'hi'}                         | list of objects
            CHAT     | {'messages':[{},1]}                       | list of objects
            CHAT     | {'messages':[],'messages':[]}             | once
            CHAT     | {'Messages':[]}                           | lower case
            MESSAGES | {'system':'a','system':'b','messages':[]} | once
            """)
    void refusesWhatHistoryCannotTake(Api api, String body, String reason) {
        LlmRequest request = request(api, body);

        assertThatThrownBy(() -> Conversation.read(request))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(reason);
    }

    private static LlmRequest request(Api api, String body) {
        return api.read(json(body), List.of());
    }

    private static byte[] json(String text) {
        return text.replace('\'', '"').getBytes(UTF_8);
    }
}
