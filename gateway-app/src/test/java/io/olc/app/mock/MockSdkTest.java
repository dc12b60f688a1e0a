package io.olc.app.mock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.helpers.MessageAccumulator;
import com.anthropic.models.messages.Message;
import com.anthropic.models.messages.MessageCountTokensParams;
import com.anthropic.models.messages.MessageCreateParams;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.NotFoundException;
import com.openai.helpers.ChatCompletionAccumulator;
import com.openai.helpers.ResponseAccumulator;
import com.openai.models.chat.completions.ChatCompletion;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.chat.completions.ChatCompletionStreamOptions;
import com.openai.models.completions.CompletionCreateParams;
import com.openai.models.embeddings.EmbeddingCreateParams;
import com.openai.models.models.Model;
import com.openai.models.responses.Response;
import com.openai.models.responses.ResponseCreateParams;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The official SDKs read the mock's replies. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MockSdkTest {
    private static final String MODEL = "llama-3-8b";
    private static final String PROMPT = Words.text(10);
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
                .isEqualTo(10 + 32);
        try (var stream = openAi.completions().createStreaming(params)) {
            assertThat(stream.stream()
                            .map(chunk -> chunk.choices().get(0).text())
                            .collect(Collectors.joining()))
                    .isEqualTo(Words.text(32));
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
