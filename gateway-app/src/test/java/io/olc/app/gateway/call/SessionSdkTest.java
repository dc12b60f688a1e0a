package io.olc.app.gateway.call;

import static org.assertj.core.api.Assertions.assertThat;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.models.messages.ContentBlockParam;
import com.anthropic.models.messages.MessageCreateParams;
import com.anthropic.models.messages.ToolResultBlockParam;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.chat.completions.ChatCompletionToolMessageParam;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Talk;
import io.olc.app.rig.TestGateway;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** A tool call and its result in a session with history, through the official SDKs. */
class SessionSdkTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private ScriptedBackend backend;
    private TestGateway gateway;

    @BeforeEach
    void start() {
        backend = rig.backend();
        gateway = rig.gateway("pools: {main: {endpoints: ['%s']}}\nsessions: {history: true}".formatted(backend.url()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void chat(boolean stream) {
        OpenAIClient client = OpenAIOkHttpClient.builder()
                .baseUrl(gateway.url() + "/v1")
                .apiKey("sk")
                .putHeader("X-Session-Id", "s")
                .build();
        rig.closing(client::close);
        String toolCall = "{'id':'t','type':'function','function':{'name':'f','arguments':'{\\'x\\':1}'}}";
        var question = ChatCompletionCreateParams.builder()
                .model("m")
                .addSystemMessage("be brief")
                .addUserMessage("go")
                .build();
        if (stream) {
            backend.always(call -> call.beginStream()
                    .chunk(toolDelta("'id':'t','function':{'name':'f','arguments':'{\\'x'}"))
                    .chunk(toolDelta("'function':{'arguments':'\\':1}'}"))
                    .endStream(10, 2));
            try (var chunks = client.chat().completions().createStreaming(question)) {
                assertThat(chunks.stream()).hasSize(2);
            }
        } else {
            backend.always(
                    call -> call.answer(200, quoted("{'choices':[{'message':{'tool_calls':[" + toolCall + "]}}]}")));
            client.chat().completions().create(question);
        }

        backend.always(Talk::reply);
        client.chat()
                .completions()
                .create(ChatCompletionCreateParams.builder()
                        .model("m")
                        .addMessage(ChatCompletionToolMessageParam.builder()
                                .toolCallId("t")
                                .content("42")
                                .build())
                        .build());

        assertThat(sent().get("messages")).isEqualTo(Talk.json(quoted("""
                [{'role':'system','content':'be brief'}, {'role':'user','content':'go'},
                 {'role':'assistant','content':null,'tool_calls':[%s]},
                 {'role':'tool','tool_call_id':'t','content':'42'}]""".formatted(toolCall))));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void messages(boolean stream) {
        AnthropicClient client = AnthropicOkHttpClient.builder()
                .baseUrl(gateway.url().toString())
                .apiKey("sk")
                .putHeader("X-Session-Id", "s")
                .build();
        rig.closing(client::close);
        String toolUse = "{'type':'tool_use','id':'t','name':'f','input':{%s}}";
        backend.always(call -> Talk.replyInBlock(
                call,
                toolUse.formatted(stream ? "" : "'x':1"),
                "{'type':'input_json_delta','partial_json':'{\\'x'}",
                "{'type':'input_json_delta','partial_json':'\\':1}'}"));
        var question = MessageCreateParams.builder()
                .model("m")
                .maxTokens(5)
                .system("be brief")
                .addUserMessage("go")
                .build();
        if (stream) {
            try (var events = client.messages().createStreaming(question)) {
                assertThat(events.stream()).hasSize(7);
            }
        } else {
            client.messages().create(question);
        }

        backend.always(Talk::reply);
        var result = ToolResultBlockParam.builder().toolUseId("t").content("42").build();
        client.messages()
                .create(MessageCreateParams.builder()
                        .model("m")
                        .maxTokens(5)
                        .addUserMessageOfContentBlockParams(List.of(ContentBlockParam.ofToolResult(result)))
                        .build());

        assertThat(sent().get("system").asString()).isEqualTo("be brief");
        assertThat(sent().get("messages")).isEqualTo(Talk.json(quoted("""
                [{'role':'user','content':'go'}, {'role':'assistant','content':[%s]},
                 {'role':'user','content':[{'type':'tool_result','tool_use_id':'t','content':'42'}]}]""".formatted(toolUse.formatted("'x':1")))));
    }

    private JsonNode sent() {
        return Talk.json(Talk.latest(backend).body());
    }

    private static String toolDelta(String members) {
        return quoted("data: {'choices':[{'index':0,'delta':{'tool_calls':[{'index':0," + members + "}]}}]}\n\n");
    }

    private static String quoted(String json) {
        return json.replace('\'', '"');
    }
}
