package io.olc.app.gateway.client;

import static io.olc.app.rig.Request.get;
import static io.olc.app.rig.Request.post;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The routes of Ollama's {@code server/routes.go} and llama.cpp's {@code tools/server/server.cpp}. */
class OtherServersRoutesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String OLLAMA = """
            GET / /api/version /api/status /api/tags /api/ps /api/experimental/model-recommendations /v1/models /v1/models/m
            POST /api/pull /api/push /api/show /api/me /api/signout /api/create /api/blobs/sha256:0 /api/copy
            POST /api/experimental/web_search /api/experimental/web_fetch /api/generate /api/chat /api/embed /api/embeddings
            POST /v1/chat/completions /v1/completions /v1/embeddings /v1/responses /v1/audio/transcriptions /v1/messages
            DELETE /api/delete /api/user/keys/k
            """;

    private static final String LLAMA_CPP = """
            GET /health /v1/health /metrics /props /models /models/sse /v1/models /lora-adapters /slots /v1/stream
            GET /cors-proxy /tools /index.html /bundle.js /bundle.css
            POST /props /models /models/load /models/unload /completion /completions /v1/completions /chat/completions
            POST /v1/chat/completions /v1/chat/completions/control /responses /v1/responses /audio/transcriptions
            POST /v1/audio/transcriptions /v1/messages /infill /embedding /embeddings /v1/embeddings /rerank /reranking
            POST /v1/rerank /v1/reranking /v1/systemone /tokenize /detokenize /apply-template /chat/completions/input_tokens
            POST /v1/chat/completions/input_tokens /responses/input_tokens /v1/responses/input_tokens
            POST /v1/messages/count_tokens /lora-adapters /slots/0 /v1/streams/lookup /cors-proxy /tools /predict
            DELETE /models /v1/stream
            """;

    private final ScriptedBackend backend = rig.backend();

    private TestGateway start(String more) {
        backend.always(call -> call.answer(200, "{}"));
        return rig.gateway("""
                pools: {p: {endpoints: ['%s'], models: [m]}}
                tenants: {a: {keys: [sk-a]}}
                """.formatted(backend.url()) + more);
    }

    @Test
    void eachIsServedOrClosedOnPurpose() {
        TestGateway gateway = start("");

        for (String line : (OLLAMA + LLAMA_CPP).lines().toList()) {
            List<String> words = List.of(line.split(" ", -1));
            String method = words.get(0);
            for (String path : words.subList(1, words.size())) {
                String body = method.equals("POST") ? "{\"model\":\"m\"}" : "";
                Response answer = gateway.send(new Request(method, path, "", body).key("sk-a"));

                if (answer.status() != 200) {
                    assertThat(answer.body())
                            .as("%s %s", method, path)
                            .contains(path.startsWith("/v1/audio/") ? "multipart" : "closed on purpose");
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"/,wrong", "/api/version,sk-a", "/api/tags,sk-a"})
    void headGetsNoBody(String path, String key) {
        try (RawClient client = new RawClient(start("").url())) {
            Response answer = client.write(
                            new Request("HEAD", path, "", "").key(key).header("Connection", "close"))
                    .response();

            assertThat(answer.status()).isEqualTo(200);
            assertThat(answer.body()).isEmpty();
        }
    }

    @Test
    void theHeartbeatNeedsNoKeyAndLeavesNoRecord() {
        TestGateway gateway = start("");

        assertThat(gateway.send(get("/")).body()).isEqualTo("Ollama is running");
        assertThat(gateway.send(post("/", "{}")).status()).isEqualTo(404);
        assertThat(gateway.charges()).containsExactly("404 refused 0+0");
    }

    @Test
    void refusalsUnderApiHaveOllamasShape() {
        TestGateway gateway = start("");

        assertThat(List.of(get("/api/nothing"), post("/api/pull", "{}"), get("/api/tags"), post("/api/show", "{}")))
                .allSatisfy(request -> assertThat(
                                gateway.send(request).json().path("error").isString())
                        .isTrue());
    }

    @Test
    void aDeclaredRouteKeepsTheRootAndItsErrorShape() {
        TestGateway gateway = start("routes: [{id: site, uri: '%s', predicates: [Path=/**]}]".formatted(backend.url()));

        assertThat(gateway.send(get("/").key("sk-a")).body()).isEqualTo("{}");
        assertThat(gateway.send(get("/api/orders")).json().at("/error/code").asString())
                .isEqualTo("invalid_api_key");
    }
}
