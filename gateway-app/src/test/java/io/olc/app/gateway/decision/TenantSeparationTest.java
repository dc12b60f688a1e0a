package io.olc.app.gateway.decision;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.ScriptedVllm;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What one tenant's request may do at a backend that others share. */
class TenantSeparationTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String TENANTS = "tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}\n";
    private static final String STORED =
            "{\"id\":\"resp_1\",\"metadata\":{\"id\":\"resp_2\"},\"usage\":{\"input_tokens\":1,\"output_tokens\":2}}";

    private final ScriptedVllm vllm = new ScriptedVllm(rig.backend().always(call -> call.answer(200, STORED)));

    private String file(String poolSettings) {
        return "pools: {main: {endpoints: ['%s'], models: [m]%s}}\n".formatted(vllm.backend.url(), poolSettings)
                + TENANTS;
    }

    private JsonNode sent(TestGateway gateway, Request request) {
        assertThat(gateway.send(request).verdict()).isEqualTo("200");
        return JsonMapper.shared().readTree(vllm.backend.next().body());
    }

    private String salt(TestGateway gateway, Request request) {
        return sent(gateway, request).path("cache_salt").asString("");
    }

    private static Request followUp(String id) {
        return Request.post("/v1/responses", "{'model':'m','input':'x','previous_response_id':'" + id + "'}");
    }

    private String storeResponse(TestGateway gateway) {
        JsonNode answer = gateway.send(Request.post("/v1/responses", "{'model':'m','input':'x'}")
                        .key("sk-a"))
                .json();
        vllm.backend.next();
        assertThat(answer.at("/metadata/id").asString()).isEqualTo("resp_2");
        return answer.get("id").asString();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /v1/chat/completions | kv_transfer_params | 'kv_transfer_params':{'remote_host':'h'}
            /v1/completions      | routed_dp_rank     | 'routed_dp_rank':0
            /v1/chat/completions | use_beam_search    | 'use_beam_search':'yes'
            /api/chat            | num_ctx            | 'options':{'seed':1,'num_ctx':99999}
            /api/generate        | num_gpu            | 'options':{'num_gpu':0}
            """)
    void aSteeringFieldNeedsThePoolsLeave(String path, String name, String member) {
        TestGateway gateway = rig.gateway(file(""));
        Request request = chat(member).to(path).key("sk-a");

        Response refused = gateway.send(request);
        assertThat(refused.status()).isEqualTo(400);
        assertThat(refused.body()).contains(name, "allow-fields");

        gateway.reload(file(", allow-fields: [" + name + "]"));
        assertThat(sent(gateway, request).findValue(name)).isNotNull();
    }

    @Test
    void fieldsThatClientsSendUnaskedAreDroppedOrHarmless() {
        Request request =
                chat("'keep_alive':0", "'request_id':'resp_1'", "'use_beam_search':false", "'vllm_xargs':null");

        assertThat(sent(rig.gateway(file("")), request.key("sk-a")).propertyNames())
                .doesNotContain("keep_alive", "request_id")
                .contains("use_beam_search");
    }

    @Test
    void withoutTenantsEverythingGoesThrough() {
        TestGateway gateway = vllm.readBy(rig.gateway(file("").replace(TENANTS, "")));
        Request request = chat(
                        "'keep_alive':0",
                        "'kv_transfer_params':{}",
                        "'cache_salt':'mine'",
                        "'previous_response_id':'r'")
                .to("/v1/responses");

        assertThat(gateway.send(request).body()).isEqualTo(STORED);
        assertThat(vllm.backend.next().body()).isEqualTo(request.body());
    }

    @Test
    void eachTenantHasASaltThatItCanOnlyNarrow() {
        TestGateway gateway = vllm.readBy(rig.gateway(file("")));
        String ofA = salt(gateway, chat().key("sk-a"));

        assertThat(salt(gateway, chat().to("/v1/messages").key("sk-a")))
                .isEqualTo(ofA)
                .hasSize(32);
        assertThat(List.of(
                        ofA,
                        salt(gateway, chat().key("sk-b")),
                        salt(gateway, chat("'cache_salt':'" + ofA + "'").key("sk-b")),
                        salt(gateway, chat("'cache_salt':'" + ofA + "'").key("sk-a"))))
                .doesNotHaveDuplicates();

        gateway.reload(file(", share-cache: true"));
        assertThat(salt(gateway, chat().key("sk-a"))).isEmpty();
    }

    @Test
    void aMediumsNameIsItsTenantsOwn() {
        TestGateway gateway = vllm.readBy(rig.gateway(file("")));
        Request named = Request.post(
                "/v1/chat/completions", "{'model':'m','messages':[{'content':[{'image_url':null,'uuid':'img-1'}]}]}");

        assertThat(Stream.of("sk-a", "sk-b")
                        .map(key ->
                                sent(gateway, named.key(key)).findValue("uuid").asString()))
                .allMatch(uuid -> uuid.endsWith("img-1"))
                .doesNotHaveDuplicates();
    }

    @Test
    void aServerUnderAPrefixIsKnownToo() {
        vllm.backend
                .page("/gpu/v1/models", probe -> probe.answer(200, "{\"data\":[{\"id\":\"m\",\"owned_by\":\"vllm\"}]}"))
                .page("/v1/models", probe -> probe.answer(404, ""));
        TestGateway gateway = rig.gateway(TENANTS
                + "routes: [{id: all, uri: '%s', predicates: [Path=/v1/**], filters: [PrefixPath=/gpu]}]\n"
                        .formatted(vllm.backend.url()));

        assertThat(salt(gateway, chat().key("sk-a"))).isNotEmpty();
    }

    @Test
    void anotherKindOfServerGetsNoSalt() {
        ScriptedBackend strict = rig.backend().always(call -> call.complete(1, 1));
        TestGateway gateway =
                rig.gateway("pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(strict.url()) + TENANTS);

        gateway.send(chat().key("sk-a"));

        assertThat(strict.next().body()).isEqualTo(chat().body());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pools: {main: {endpoints: ['%s'], models: [m]}}",
                "routes: [{id: all, uri: '%s', predicates: [Path=/v1/**]}]"
            })
    void aServerWhoseListFailsGetsTheSaltUnlessItRefusesTheCall(String way) {
        ScriptedBackend unknown = rig.backend().page("/v1/models", probe -> probe.answer(503, "{}"));
        TestGateway gateway = rig.gateway(TENANTS + way.formatted(unknown.url()));

        for (int secondStatus : List.of(200, 400)) {
            RawClient client = gateway.open(chat().key("sk-a"));
            BackendCall salted = unknown.next();
            assertThat(salted.body()).contains("cache_salt");
            salted.answer(400, "{}");
            BackendCall plain = unknown.next();
            assertThat(plain.body()).isEqualTo(chat().body());
            plain.answer(secondStatus, BackendCall.completion("Hi", 7, 3));
            assertThat(client.response().status()).isEqualTo(secondStatus);
        }
        RawClient client = gateway.open(chat().key("sk-a"));
        BackendCall taken = unknown.next();
        taken.complete(1, 1);

        assertThat(client.response().status()).isEqualTo(200);
        assertThat(taken.body()).contains("cache_salt");
        assertThat(gateway.charges()).containsExactly("200 completed 7+3", "400 failed 0+0", "200 completed 1+1");
    }

    @Test
    void aStoredResponseIsOnlyItsOwnersOnAnyRoute() {
        TestGateway gateway = rig.gateway(
                TENANTS + "routes: [{id: all, uri: '%s', predicates: [Path=/v1/**]}]\n".formatted(vllm.backend.url()));
        String id = storeResponse(gateway);

        assertThat(salt(gateway, chat().key("sk-a"))).isNotEmpty();
        assertThat(sent(gateway, followUp(id).key("sk-a"))
                        .get("previous_response_id")
                        .asString())
                .isEqualTo("resp_1");
        assertThat(gateway.send(Request.get("/v1/responses/" + id + "/input_items?limit=1")
                                .key("sk-a"))
                        .status())
                .isEqualTo(200);
        assertThat(vllm.backend.next().target()).isEqualTo("/v1/responses/resp_1/input_items?limit=1");
        assertThat(Stream.of(id, "resp_1")
                        .flatMap(named -> Stream.of(followUp(named), Request.get("/v1/responses/" + named))))
                .allSatisfy(request ->
                        assertThat(gateway.send(request.key("sk-b")).verdict()).isEqualTo("404 not_found"));
    }

    @Test
    void saltsAndIdsOutliveARestart() {
        TestGateway gateway = rig.ownGateway(file(""), beans -> {});
        String id = storeResponse(gateway);
        String before = salt(gateway, chat().key("sk-a"));

        gateway.restart();

        assertThat(salt(gateway, followUp(id).key("sk-a"))).isEqualTo(before);
    }

    @Test
    void replicasAgreeEvenAfterRedisHasLostItsData() {
        TestRedis redis = rig.closing(TestRedis.standalone());
        String file = file("") + "redis: {url: '%s'}\n".formatted(redis.url());
        TestGateway first = rig.ownGateway(file, beans -> {});
        String id = storeResponse(first);
        String before = salt(first, chat().key("sk-a"));

        redis.commands().flushall();
        Rig.eventually(() -> assertThat(redis.commands().keys("*secret")).hasSize(1));
        TestGateway second = rig.ownGateway(file, beans -> {});

        assertThat(salt(second, followUp(id).key("sk-a"))).isEqualTo(before);
        assertThat(second.send(followUp(id).key("sk-b")).status()).isEqualTo(404);
    }
}
