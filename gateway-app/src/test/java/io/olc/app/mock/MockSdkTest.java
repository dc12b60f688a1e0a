package io.olc.app.mock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.helpers.MessageAccumulator;
import com.anthropic.models.messages.Message;
import com.anthropic.models.messages.MessageCountTokensParams;
import com.anthropic.models.messages.MessageCreateParams;
import com.anthropic.models.messages.Tool;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.NotFoundException;
import com.openai.helpers.ChatCompletionAccumulator;
import com.openai.helpers.ResponseAccumulator;
import com.openai.models.FunctionDefinition;
import com.openai.models.chat.completions.ChatCompletion;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.chat.completions.ChatCompletionStreamOptions;
import com.openai.models.completions.CompletionCreateParams;
import com.openai.models.embeddings.EmbeddingCreateParams;
import com.openai.models.models.Model;
import com.openai.models.responses.FunctionTool;
import com.openai.models.responses.Response;
import com.openai.models.responses.ResponseCreateParams;
import io.olc.app.mock.engine.EngineSettings;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The official SDKs read the mock's replies. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MockSdkTest {
    private static final String MODEL = "llama-3-8b";
    private static final String PROMPT = Words.text(10);
    private static final String ARGUMENTS = "{\"text\":\"This answer comes\"}";
    private static final int PROMPT_TOKENS = 10 + Words.MESSAGE_OVERHEAD;

    private final MockServer mock =
            MockServer.start(MockSettings.defaults().withEngine(EngineSettings.DEFAULT.withSpeed(50)));
    private final OpenAIClient openAi = OpenAIOkHttpClient.builder()
            .baseUrl(mock.url() + "/v1")
            .apiKey("none")
            .build();
    private final AnthropicClient anthropic = AnthropicOkHttpClient.builder()
            .baseUrl(mock.url().toString())
            .apiKey("none")
            .build();

    @AfterAll
    void stop() {
        openAi.close();
        anthropic.close();
        mock.close();
    }

    @Test
    void chat() {
        var params = ChatCompletionCreateParams.builder()
                .model(MODEL)
                .addUserMessage(PROMPT)
                .n(2)
                .maxCompletionTokens(5);
        ChatCompletion whole = openAi.chat().completions().create(params.build());
        params.streamOptions(
                ChatCompletionStreamOptions.builder().includeUsage(true).build());
        var streamed = ChatCompletionAccumulator.create();
        try (var stream = openAi.chat().completions().createStreaming(params.build())) {
            stream.stream().forEach(streamed::accumulate);
        }

        assertThat(List.of(whole, streamed.chatCompletion())).allSatisfy(reply -> {
            assertThat(reply.choices())
                    .map(choice -> choice.message().content().orElseThrow())
                    .containsExactly(Words.text(5), Words.text(5));
            assertThat(reply.usage().orElseThrow().promptTokens()).isEqualTo(PROMPT_TOKENS);
            assertThat(reply.usage().orElseThrow().completionTokens()).isEqualTo(10);
        });
    }

    @Test
    void completions() {
        var params =
                CompletionCreateParams.builder().model(MODEL).prompt(PROMPT).build();
        assertThat(openAi.completions().create(params).usage().orElseThrow().totalTokens())
                .isEqualTo(10 + 16);
        try (var stream = openAi.completions().createStreaming(params)) {
            assertThat(stream.stream()
                            .map(chunk -> chunk.choices().get(0).text())
                            .collect(Collectors.joining()))
                    .isEqualTo(Words.text(16));
        }
    }

    @Test
    void responses() {
        var params = ResponseCreateParams.builder()
                .model(MODEL)
                .input(PROMPT)
                .maxOutputTokens(7)
                .build();
        Response whole = openAi.responses().create(params);
        var streamed = ResponseAccumulator.create();
        try (var stream = openAi.responses().createStreaming(params)) {
            stream.stream().forEach(streamed::accumulate);
        }

        assertThat(List.of(whole, streamed.response())).allSatisfy(reply -> {
            var part = reply.output().get(0).asMessage().content().get(0);
            assertThat(part.asOutputText().text()).isEqualTo(Words.text(7));
            assertThat(reply.usage().orElseThrow().inputTokens()).isEqualTo(PROMPT_TOKENS);
            assertThat(reply.usage().orElseThrow().outputTokens()).isEqualTo(7);
        });
    }

    @Test
    void chatCallsATool() {
        var params = ChatCompletionCreateParams.builder()
                .model(MODEL)
                .addUserMessage(PROMPT)
                .addFunctionTool(FunctionDefinition.builder().name("say").build())
                .maxCompletionTokens(3)
                .build();
        var streamed = ChatCompletionAccumulator.create();
        try (var stream = openAi.chat().completions().createStreaming(params)) {
            stream.stream().forEach(streamed::accumulate);
        }

        assertThat(List.of(openAi.chat().completions().create(params), streamed.chatCompletion()))
                .map(reply -> reply.choices()
                        .get(0)
                        .message()
                        .toolCalls()
                        .orElseThrow()
                        .get(0)
                        .asFunction()
                        .function())
                .map(function -> function.name() + function.arguments())
                .containsOnly("say" + ARGUMENTS);
    }

    @Test
    void responsesCallATool() {
        var tool = FunctionTool.builder()
                .name("say")
                .parameters(FunctionTool.Parameters.builder().build())
                .strict(false);
        var params = ResponseCreateParams.builder()
                .model(MODEL)
                .input(PROMPT)
                .addTool(tool.build())
                .maxOutputTokens(3)
                .build();
        var streamed = ResponseAccumulator.create();
        try (var stream = openAi.responses().createStreaming(params)) {
            stream.stream().forEach(streamed::accumulate);
        }

        assertThat(List.of(openAi.responses().create(params), streamed.response()))
                .map(reply -> reply.output().get(0).asFunctionCall())
                .map(call -> call.name() + call.arguments())
                .containsOnly("say" + ARGUMENTS);
    }

    @Test
    void messagesCallATool() {
        var params = MessageCreateParams.builder()
                .model(MODEL)
                .addUserMessage(PROMPT)
                .addTool(Tool.builder()
                        .name("say")
                        .inputSchema(Tool.InputSchema.builder().build())
                        .build())
                .maxTokens(3)
                .build();
        var streamed = MessageAccumulator.create();
        try (var stream = anthropic.messages().createStreaming(params)) {
            stream.stream().forEach(streamed::accumulate);
        }

        assertThat(List.of(anthropic.messages().create(params), streamed.message()))
                .map(reply -> reply.content().get(0).asToolUse())
                .map(call -> call.name()
                        + Json.text(Objects.requireNonNull(call._input().convert(Map.class))))
                .containsOnly("say" + ARGUMENTS);
    }

    @Test
    void embeddingsAndModels() {
        var params = EmbeddingCreateParams.builder().model(MODEL).inputOfArrayOfStrings(List.of("a b", "c"));
        var reply = openAi.embeddings().create(params.build());

        assertThat(reply.data()).hasSize(2);
        assertThat(reply.data().get(1).embedding()).hasSize(8).startsWith((float) Math.sin(1) / 16);
        assertThat(openAi.embeddings()
                        .create(params.dimensions(1024).build())
                        .data()
                        .get(0)
                        .embedding())
                .hasSize(1024);
        assertThat(reply.usage().promptTokens()).isEqualTo(3);
        assertThat(openAi.models().list().data()).map(Model::id).containsExactly(MODEL);
        assertThatThrownBy(
                        () -> openAi.embeddings().create(params.model("other").build()))
                .isInstanceOf(NotFoundException.class)
                .hasMessageContaining("`other` does not exist");
    }

    @Test
    void messages() {
        var params = MessageCreateParams.builder()
                .model(MODEL)
                .addUserMessage(PROMPT)
                .maxTokens(6)
                .build();
        Message whole = anthropic.messages().create(params);
        var streamed = MessageAccumulator.create();
        try (var stream = anthropic.messages().createStreaming(params)) {
            stream.stream().forEach(streamed::accumulate);
        }

        assertThat(List.of(whole, streamed.message())).allSatisfy(reply -> {
            assertThat(reply.content().get(0).asText().text()).isEqualTo(Words.text(6));
            assertThat(reply.usage().inputTokens()).isEqualTo(PROMPT_TOKENS);
            assertThat(reply.usage().outputTokens()).isEqualTo(6);
        });
        var count = MessageCountTokensParams.builder().model(MODEL).addUserMessage(PROMPT);
        assertThat(anthropic.messages().countTokens(count.build()).inputTokens())
                .isEqualTo(PROMPT_TOKENS);
    }
}
