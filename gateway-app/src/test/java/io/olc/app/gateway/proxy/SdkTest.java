package io.olc.app.gateway.proxy;

import static io.olc.app.rig.BackendCall.token;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.models.messages.MessageCreateParams;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.RateLimitException;
import com.openai.errors.SseException;
import com.openai.errors.UnauthorizedException;
import com.openai.models.chat.completions.ChatCompletionChunk;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.embeddings.EmbeddingCreateParams;
import com.openai.models.responses.ResponseCreateParams;
import com.openai.models.responses.ResponseStreamEvent;
import io.olc.app.mock.MockSettings;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The official SDKs, pointed at the gateway. */
class SdkTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final ChatCompletionCreateParams CHAT = ChatCompletionCreateParams.builder()
            .model("m")
            .addUserMessage("Hi there")
            .maxCompletionTokens(5)
            .build();
    private static final ResponseCreateParams RESPONSE = ResponseCreateParams.builder()
            .model("m")
            .input("Hi there")
            .maxOutputTokens(5)
            .build();
    private static final MessageCreateParams MESSAGE = MessageCreateParams.builder()
            .model("m")
            .addUserMessage("Hi there")
            .maxTokens(5)
            .build();

    private TestGateway gateway;
    private OpenAIClient openAi;
    private AnthropicClient anthropic;

    private void start(String limit) {
        start(rig.mock(MockSettings.defaults().withModels("m").withInstant()).url(), limit);
    }

    private void start(URI backend, String limit) {
        gateway = rig.gateway("""
                pools: {main: {endpoints: ["%s"], models: [m]}}
                tenants: {team: {keys: [sk-team]}}
                rules: [{name: plan, limits: [%s]}]
                """.formatted(backend, limit));
        openAi = OpenAIOkHttpClient.builder()
                .baseUrl(gateway.url() + "/v1")
                .apiKey("sk-team")
                .build();
        anthropic = AnthropicOkHttpClient.builder()
                .baseUrl(gateway.url().toString())
                .apiKey("sk-team")
                .build();
        rig.closing(openAi::close);
        rig.closing(anthropic::close);
    }

    private List<ChatCompletionChunk> readChatStream(ChatCompletionCreateParams params) {
        try (var stream = openAi.chat().completions().createStreaming(params)) {
            return stream.stream().toList();
        }
    }

    private List<ResponseStreamEvent> readResponseStream() {
        try (var stream = openAi.responses().createStreaming(RESPONSE)) {
            return stream.stream().toList();
        }
    }

    private int readMessageStream(MessageCreateParams params) {
        try (var stream = anthropic.messages().createStreaming(params)) {
            return stream.stream()
                    .filter(event -> event.isContentBlockDelta())
                    .toList()
                    .size();
        }
    }

    @Test
    void everyKindOfCallIsAnsweredAndCharged() {
        start("{requests: 100, every: 1m}");

        assertThat(openAi.chat().completions().create(CHAT).choices()).hasSize(1);
        assertThat(readChatStream(CHAT))
                .isNotEmpty()
                .allSatisfy(chunk -> assertThat(chunk.choices()).hasSize(1));
        assertThat(openAi.responses().create(RESPONSE).output()).hasSize(1);
        assertThat(readResponseStream()).last().matches(event -> event.isIncomplete());
        assertThat(anthropic.messages().create(MESSAGE).content()).hasSize(1);
        assertThat(readMessageStream(MESSAGE)).isEqualTo(5);
        assertThat(gateway.charges()).hasSize(6).containsOnly("200 completed 6+5");

        var embedding =
                EmbeddingCreateParams.builder().model("m").input("a b c").build();
        assertThat(openAi.embeddings().create(embedding).data()).hasSize(1);
        assertThat(gateway.charges()).endsWith("200 completed 3+0");
    }

    @Test
    void aShortWaitIsRetried() throws Exception {
        start("{requests: 1, every: 400ms}");
        openAi.chat().completions().create(CHAT);

        var second =
                CompletableFuture.supplyAsync(() -> openAi.chat().completions().create(CHAT));
        Rig.eventually(() -> assertThat(gateway.counted("olc_refusals_total")).isPositive());
        gateway.clock().advance(Duration.ofMillis(400));

        assertThat(second.get(20, TimeUnit.SECONDS).choices()).hasSize(1);
        assertThat(gateway.charges()).contains("429 refused 0+0").endsWith("200 completed 6+5");
    }

    @Test
    void aSpentQuotaExplainsItselfAndIsNotRetried() {
        start("{requests: 1, reset: day}");
        openAi.chat().completions().create(CHAT);

        assertThatThrownBy(() -> openAi.chat().completions().create(CHAT))
                .isInstanceOfSatisfying(
                        RateLimitException.class, e -> assertThat(e.code()).contains("insufficient_quota"))
                .hasMessageContaining("Rule 'plan' allows 1 request");
        assertThatThrownBy(() -> anthropic.messages().create(MESSAGE))
                .isInstanceOf(com.anthropic.errors.RateLimitException.class)
                .hasMessageContaining("rate_limit_error");
        assertThat(gateway.records()).hasSize(3);
    }

    @Test
    void aRevokedKeyIsUnauthorized() {
        start("{concurrency: 1}");
        gateway.reload("pools: {main: {endpoints: ['%s'], models: [m]}}\ntenants: {team: {keys: [sk-new]}}"
                .formatted(rig.unreachable()));

        assertThatThrownBy(() -> openAi.chat().completions().create(CHAT)).isInstanceOf(UnauthorizedException.class);
        assertThatThrownBy(() -> anthropic.messages().create(MESSAGE))
                .isInstanceOf(com.anthropic.errors.UnauthorizedException.class)
                .hasMessageContaining("authentication_error");
    }

    @Test
    void aStreamThatTheBackendBreaksRaises() {
        ScriptedBackend backend = rig.backend()
                .always(call -> call.beginStream()
                        .chunk(
                                switch (call.target()) {
                                    case "/v1/messages" ->
                                        "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"a\"}}\n\n";
                                    case "/v1/responses" ->
                                        "event: response.output_text.delta\ndata: {\"type\":\"response.output_text.delta\",\"delta\":\"a\"}\n\n";
                                    default -> token("a");
                                })
                        .drop());
        start(backend.url(), "{concurrency: 1}");

        assertThatThrownBy(() -> readChatStream(CHAT)).isInstanceOf(SseException.class);
        assertThatThrownBy(this::readResponseStream).isInstanceOf(SseException.class);
        assertThatThrownBy(() -> readMessageStream(MESSAGE)).isInstanceOf(com.anthropic.errors.SseException.class);
        assertThat(backend.calls()).hasSize(3);
    }

    @Test
    void aStreamThatItsQuotaCutsRaises() {
        start("{tokens: 100, reset: day}");

        var longChat = CHAT.toBuilder().maxCompletionTokens(100_000).build();
        assertThatThrownBy(() -> readChatStream(longChat))
                .isInstanceOf(SseException.class)
                .hasMessageContaining("Rule 'plan'");
        gateway.clock().advance(Duration.ofDays(1));
        assertThatThrownBy(() ->
                        readMessageStream(MESSAGE.toBuilder().maxTokens(100_000).build()))
                .isInstanceOf(com.anthropic.errors.SseException.class)
                .hasMessageContaining("Rule 'plan'");
    }
}
