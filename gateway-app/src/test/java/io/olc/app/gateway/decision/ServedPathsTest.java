package io.olc.app.gateway.decision;

import static io.olc.app.rig.Request.get;
import static io.olc.app.rig.Request.post;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class ServedPathsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String KEY = "sk-a";

    private final ScriptedBackend backend = rig.backend().page("/v1/models", probe -> probe.answer(200, json("""
            {'data':[{'id':'m','owned_by':'vllm','root':'/m','max_model_len':4096},
              {'id':'secret','owned_by':'vllm','root':'/secret','max_model_len':1024}]}""")));

    private static String json(String text) {
        return text.replace('\'', '"');
    }

    private TestGateway start(String more) {
        TestGateway gateway = rig.gateway("""
                pools: {p: {endpoints: ['%s']}}
                tenants: {a: {keys: [sk-a], models: [m, safe]}}
                aliases: {safe: {split: m, fallback: secret}}
                """.formatted(backend.url()) + more);
        eventually(() ->
                assertThat(gateway.send(get("/v1/models/m").key(KEY)).body()).contains("4096"));
        return gateway;
    }

    private static Request to(String path) {
        return post(path, "{'model':'m','prompt':'12345678'}").key(KEY);
    }

    private record Case(String path, String answer, String charge, boolean salted) {}

    @Test
    void eachRouteIsCheckedSaltedAndCharged() {
        String input = "{'usage':{'prompt_tokens':7}}";
        String both = "{'usage':{'prompt_tokens':7,'completion_tokens':2}}";
        String decided = "{'usage':{'input_tokens':7,'output_tokens':2}}";
        TestGateway gateway = start("");

        for (Case route : List.of(
                new Case("/v1/chat/completions/batch", both, "7+2", true),
                new Case("/generative_scoring", both, "7+2", true),
                new Case("/v1/decisions", decided, "7+2", true),
                new Case("/v1/systemone", decided, "7+2", true),
                new Case("/v2/embed", "{'meta':{'billed_units':{'input_tokens':7}}}", "7+0", true),
                new Case("/v2/rerank", input, "7+0", true),
                new Case("/score", input, "7+0", true),
                new Case("/pooling", input, "7+0", true),
                new Case("/classify", input, "7+0", true),
                new Case("/api/embeddings", "{'embedding':[1]}", "~2+0", false),
                new Case("/api/show", "{}", "0+0", false),
                new Case("/v1/chat/completions/input_tokens", "{'input_tokens':3}", "0+0", false),
                new Case("/tokenize", "{'count':3}", "0+0", false),
                new Case("/v1/responses/input_tokens", "{'input_tokens':3}", "0+0", false))) {
            backend.always(call -> call.answer(200, json(route.answer)));

            assertThat(gateway.send(to(route.path).model("secret")).status())
                    .as(route.path)
                    .isEqualTo(403);
            assertThat(gateway.send(to(route.path)).body()).isEqualTo(json(route.answer));

            BackendCall sent = backend.next();
            assertThat(sent.target()).isEqualTo(route.path);
            assertThat(sent.body().contains("cache_salt")).as(route.path).isEqualTo(route.salted);
            assertThat(gateway.charges()).last().as(route.path).isEqualTo("200 completed " + route.charge);
        }
    }

    @Test
    void ollamasCommandNamesTheModelToShowInAnotherField() {
        backend.always(call -> call.answer(200, "{}"));
        TestGateway gateway = start("");
        Request show = post("/api/show", "{'model':'','name':'m'}").key(KEY);

        assertThat(gateway.send(show).status()).isEqualTo(200);
        assertThat(backend.next().body()).isEqualTo(show.body());
        assertThat(gateway.send(show.withBody(json("{'name':'safe'}"))).status())
                .isEqualTo(200);
        assertThat(backend.next().body()).contains(json("'model':'m'"));
        assertThat(gateway.send(show.withBody(json("{'name':'secret'}"))).status())
                .isEqualTo(403);
    }

    @Test
    void aSynonymDodgesNeitherARuleNorARoute() {
        TestGateway gateway = start("""
                rules: [{name: no-rerank, match: {path: [/v1/rerank, /v1/chat/completions]}, admission: deny}]
                routes: [{id: score, uri: 'olc://p', predicates: [Path=/v1/score]}]
                """);

        assertThat(List.of("/rerank", "/v2/rerank", "/reranking", "/v1/chat/completions/batch"))
                .allSatisfy(path -> assertThat(gateway.send(to(path)).verdict()).isEqualTo("403 access_denied"));
        assertThat(gateway.send(to("/score")).body()).contains("/v1/score has a route of its own");
        assertThat(backend.calls()).isEmpty();
    }

    @Test
    void aTenantReachesNoPlugInAndNoOtherTenantsResponse() {
        TestGateway gateway = start("");

        assertThat(gateway.send(post("/pooling", "{'model':'m','data':{}}").key(KEY))
                        .body())
                .contains("'data' hides work");
        assertThat(gateway.send(post("/v1/responses/input_tokens", "{'model':'m','previous_response_id':'resp_1'}")
                                .key(KEY))
                        .verdict())
                .isEqualTo("404 not_found");
        assertThat(backend.calls()).isEmpty();
    }

    @Test
    void anotherServicesPathOfOneWordIsNotRead() {
        backend.always(call -> call.answer(200, "{}"));
        TestGateway gateway =
                start("routes: [{id: fraud, uri: '%s', predicates: [Path=/fraud/**]}]".formatted(backend.url()));

        assertThat(gateway.send(post("/fraud/score", "not JSON").key(KEY)).status())
                .isEqualTo(200);
        assertThat(backend.next().body()).isEqualTo("not JSON");
    }

    @Test
    void aRefusalSaysWhyOrNamesTheMistake() {
        TestGateway gateway = start("");

        Map.of(
                        to("/v1/load_lora_adapter"), "closed on purpose: it changes the server",
                        to("/api/blobs/sha256:0"), "closed on purpose",
                        get("/health"), "admin port",
                        get("/v1/embeddings"), "takes only POST",
                        to("/chat/completions"), "lacks its /v1",
                        to("/v1/v1/messages"), "the path is /v1/messages",
                        get("/v1/models/secret").key(KEY), "model_not_found")
                .forEach((request, words) -> {
                    Response response = gateway.send(request);
                    assertThat(response.status()).isEqualTo(404);
                    assertThat(response.body()).contains(words);
                });
        assertThat(backend.calls()).isEmpty();
    }

    @Test
    void anAliasIsListedWithItsShortestContext() {
        JsonNode list = start("").send(get("/v1/models").key(KEY)).json();

        assertThat(list.findValuesAsString("id")).containsExactly("m", "safe");
        assertThat(list.at("/data/1/max_model_len").asInt()).isEqualTo(1024);
        assertThat(list.toString()).doesNotContain("secret");
    }

    @Test
    void ollamasListsHaveTheCallersModelsOnly() {
        backend.always(call -> call.answer(
                200,
                json(
                        switch (call.target()) {
                            case "/api/version" -> "{'version':'0.12.3'}";
                            case "/api/tags" -> "{'models':[{'name':'m','size':5},{'name':'secret','size':6}]}";
                            default -> "{'models':[{'name':'m','size_vram':5},{'name':'other'}]}";
                        })));
        TestGateway gateway = start("");

        for (int round = 0; round < 2; round++) {
            JsonNode tags = gateway.send(get("/api/tags").key(KEY)).json();
            assertThat(tags.findValuesAsString("name")).containsExactly("m", "safe");
            assertThat(tags.findValuesAsString("size")).containsExactly("5", "6");
            assertThat(gateway.send(get("/api/ps").key(KEY)).json().findValuesAsString("name"))
                    .containsExactly("m");
            assertThat(gateway.send(get("/api/version").key(KEY)).body()).contains("0.12.3");
        }
        assertThat(backend.calls()).hasSize(3);
        assertThat(gateway.send(get("/api/tags")).status()).isEqualTo(401);
    }
}
