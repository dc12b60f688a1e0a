package io.olc.app.gateway.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredResponsesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String TENANTS = "tenants: {a: {keys: [sk-a]}, b: {keys: [sk-b]}}\n";
    private static final Request CREATE = Request.post("/v1/responses", "{'model':'m','input':'Hi'}");

    private final ScriptedBackend first = keeping("resp_1");
    private final ScriptedBackend second = keeping("resp_2");

    /** A server that has one response, and knows no other. */
    private static ScriptedBackend keeping(String id) {
        return rig.backend().always(call -> {
            boolean creates = call.target().equals("/v1/responses");
            boolean known = creates
                    ? !call.body().contains("previous_response_id")
                            || call.body().contains('"' + id + '"')
                    : call.target().matches("/v1/responses/" + id + "(/cancel|/input_items\\?limit=1)?");
            call.answer(
                    known ? 200 : 404, "{\"id\":\"" + id + "\",\"usage\":{\"input_tokens\":3,\"output_tokens\":4}}");
        });
    }

    private String file(ScriptedBackend one, ScriptedBackend other) {
        return "pools: {main: {endpoints: ['%s', '%s'], models: [m]}}\n".formatted(one.url(), other.url());
    }

    private static String store(TestGateway gateway, Request request) {
        return gateway.send(request.key("sk-a")).json().get("id").asString();
    }

    private static Request followUp(String id) {
        return Request.post("/v1/responses", "{'model':'m','input':'And?','previous_response_id':'" + id + "'}");
    }

    private static List<Request> usesOf(String id) {
        String path = "/v1/responses/" + id;
        return List.of(
                followUp(id),
                followUp(id),
                Request.get(path),
                Request.get(path + "/input_items?limit=1"),
                Request.post(path + "/cancel", ""),
                new Request("DELETE", path, "", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", TENANTS})
    void eachUseOfAResponseReachesTheEndpointThatKeepsIt(String tenants) {
        TestGateway gateway = rig.gateway(file(first, second) + tenants);
        List<String> ids = List.of(store(gateway, CREATE), store(gateway, CREATE));
        assertThat(ids).doesNotHaveDuplicates();

        // As a replica that has never seen them, and has found the endpoints in another order.
        gateway.reload(file(second, first).replace("main", "other") + tenants);

        for (String id : ids) {
            assertThat(usesOf(id)).allSatisfy(request -> {
                Response answer = gateway.send(request.key("sk-a"));
                assertThat(answer.status()).isEqualTo(200);
                assertThat(answer.json().get("id").asString()).isEqualTo(id);
            });
        }
        assertThat(gateway.charges()).filteredOn("200 completed 3+4"::equals).hasSize(6);
    }

    @Test
    void anotherReplicaServesEachUseOfAResponse() {
        String redis = "redis: {url: '%s', timeout: 5s}\n"
                .formatted(rig.closing(TestRedis.standalone()).url());
        TestGateway writer = rig.ownGateway(file(first, second) + TENANTS + redis, beans -> {});
        List<String> ids = List.of(store(writer, CREATE), store(writer, CREATE));
        TestGateway other = rig.ownGateway(file(second, first) + TENANTS + redis, beans -> {});

        for (String id : ids) {
            assertThat(usesOf(id)).allSatisfy(request -> {
                Response answer = other.send(request.key("sk-a"));
                assertThat(answer.status()).isEqualTo(200);
                assertThat(answer.json().get("id").asString()).isEqualTo(id);
                assertThat(other.send(request.key("sk-b")).status()).isEqualTo(404);
            });
        }
        assertThat(List.of(first, second))
                .allSatisfy(server -> assertThat(server.calls()).hasSize(7));
        assertThat(other.charges()).filteredOn("200 completed 3+4"::equals).hasSize(4);
    }

    @Test
    void aResponseIsNotFoundByAnotherTenantNorOnceItsServerHasGone() {
        TestGateway gateway = rig.gateway(file(first, second) + TENANTS);
        String id = store(gateway, CREATE);

        assertThat(usesOf(id))
                .allMatch(request -> gateway.send(request.key("sk-b")).verdict().equals("404 not_found"));
        gateway.reload(file(rig.backend(), second) + TENANTS);
        assertThat(usesOf(id))
                .allMatch(request -> gateway.send(request.key("sk-a")).verdict().equals("404 not_found"));

        assertThat(first.calls()).hasSize(1);
        assertThat(second.calls()).isEmpty();
    }

    @Test
    void aFollowUpStaysWithTheFallbackThatBeganIt() {
        first.always(call -> call.answer(503, "{}"));
        TestGateway gateway = rig.gateway("""
                pools: {a: {endpoints: ['%s'], models: [big]}, b: {endpoints: ['%s'], models: [small]}}
                aliases: {m: {split: big, fallback: small}}
                """.formatted(first.url(), second.url()));

        assertThat(gateway.send(followUp(store(gateway, CREATE))).status()).isEqualTo(200);

        assertThat(first.calls()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", TENANTS})
    void aFollowUpsTokensAreCountedWhereItsResponseIsKept(String tenants) {
        TestGateway gateway = rig.gateway(file(first, second) + tenants);
        String id = store(gateway, CREATE);
        first.always(call -> call.answer(200, "{\"input_tokens\":3}"));
        Request count = Request.post("/v1/responses/input_tokens", "{'model':'m','previous_response_id':'" + id + "'}");

        gateway.send(count.key("sk-a"));
        gateway.send(count.key("sk-a"));

        assertThat(first.calls().stream().skip(1))
                .hasSize(2)
                .allMatch(call -> call.body().contains("\"resp_1\""));
    }
}
