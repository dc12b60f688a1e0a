package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.rig.Certificates;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class PoolsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static String pool(Object first, Object second) {
        return "pools: {main: {endpoints: ['%s', '%s'], models: [m]}}".formatted(first, second);
    }

    @Test
    void theEndpointWithLeastInFlightTakesTheCall() {
        ScriptedBackend busy = rig.backend();
        ScriptedBackend quick = rig.backend().always(call -> call.complete(1, 1));
        TestGateway gateway = rig.gateway(pool(busy.url(), rig.unreachable()));
        gateway.open(chat());
        busy.next();
        gateway.reload(pool(busy.url(), quick.url()));

        for (int i = 0; i < 4; i++) {
            gateway.send(chat());
        }

        assertThat(quick.calls()).hasSize(4);
        assertThat(gateway.metrics().sum("olc_in_flight", "pool=main")).isOne();
    }

    @Test
    void anUnreachableEndpointIsPassedOver() {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
        TestGateway gateway = rig.gateway(pool(rig.unreachable(), backend.url()));

        gateway.send(chat());
        gateway.send(chat());

        assertThat(gateway.charges()).containsExactly("200 completed 1+1", "200 completed 1+1");
    }

    @Test
    void modelsAreLearntAndEachTenantSeesItsOwn() {
        MockServer first = rig.mock(MockSettings.defaults().withInstant().withModels("a-1", "a-2"));
        MockServer second =
                rig.mock(MockSettings.defaults().withInstant().withModels("b-1").withApiKey("sk-b"));
        TestGateway gateway = rig.gateway("""
                pools:
                  a: {endpoints: ["%s"]}
                  b: {endpoints: ["%s"], api-key: sk-b}
                tenants:
                  all: {keys: [sk-all]}
                  some: {keys: [sk-some], models: ["*-1"]}
                """.formatted(first.url(), second.url()));

        eventually(() -> assertThat(models(gateway, "sk-all")).containsExactly("a-1", "a-2", "b-1"));
        assertThat(models(gateway, "sk-some")).containsExactly("a-1", "b-1");
        assertThat(gateway.send(chat().model("b-1").key("sk-some")).status()).isEqualTo(200);
        assertThat(second.requests()).isOne();
    }

    @Test
    void aSolePoolTakesAnyNameUnlessThatWouldGetRoundARule() {
        ScriptedBackend backend = listing("m");
        String file =
                "pools: {main: {endpoints: ['%s']}}\nrules: [{name: r, %s, limits: [{requests: 9, every: 1s}]}]\n";
        TestGateway gateway = rig.gateway(file.formatted(backend.url(), "per: model, mode: shadow"));
        eventually(() -> assertThat(models(gateway, "any")).containsExactly("m"));
        assertThat(gateway.send(chat().model("M")).status()).isEqualTo(200);

        for (String byModel : List.of("per: model", "match: {model: m}")) {
            gateway.reload(file.formatted(backend.url(), byModel));
            assertThat(gateway.send(chat().model("M")).verdict()).isEqualTo("404 model_not_found");
            assertThat(gateway.send(chat()).status()).isEqualTo(200);
        }
    }

    @Test
    void anotherSpellingDoesNotReachAModelThatATenantIsDenied() {
        TestGateway gateway = rig.gateway("""
                pools: {main: {endpoints: ['%s']}}
                tenants: {a: {keys: [sk-a], models: {not: "big:latest"}}, b: {keys: [sk-b]}}
                """.formatted(listing("big:latest").url()));
        eventually(() -> assertThat(models(gateway, "sk-b")).containsExactly("big:latest"));

        assertThat(gateway.send(chat().model("big:latest").key("sk-a")).status())
                .isEqualTo(403);
        for (String spelling : List.of("big", "BIG:latest")) {
            assertThat(gateway.send(chat().model(spelling).key("sk-a")).status())
                    .isEqualTo(404);
            assertThat(gateway.send(chat().model(spelling).key("sk-b")).status())
                    .isEqualTo(200);
        }
    }

    @Test
    void ollamasShortNameFindsItsPoolUnlessThatWouldGetRoundARule() {
        ScriptedBackend ollama = listing("tiny:latest");
        String file = "pools: {a: {endpoints: ['%s']}, b: {endpoints: ['%s']}}\n"
                .formatted(listing("m").url(), ollama.url());
        TestGateway gateway = rig.gateway(file);
        eventually(() -> assertThat(models(gateway, "any")).containsExactlyInAnyOrder("m", "tiny:latest"));

        assertThat(gateway.send(chat().model("tiny")).status()).isEqualTo(200);
        assertThat(ollama.calls()).hasSize(1);

        gateway.reload(file + "rules: [{name: r, per: model, limits: [{concurrency: 1}]}]");
        assertThat(gateway.send(chat().model("tiny")).body()).contains("model_not_found", "'tiny:latest'");
    }

    private static ScriptedBackend listing(String model) {
        return rig.backend()
                .always(call -> call.complete(1, 1))
                .page("/v1/models", probe -> probe.answer(200, "{\"data\":[{\"id\":\"" + model + "\"}]}"));
    }

    @Test
    void anAdapterMustBeAmongTheTenantsModels() {
        ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
        TestGateway gateway =
                rig.gateway("pools: {main: {endpoints: ['%s']}}\ntenants: {a: {keys: [sk-a], models: [m, ours]}}\n"
                        .formatted(backend.url()));

        assertThat(gateway.send(chat("'lora_path':'theirs'").key("sk-a")).verdict())
                .isEqualTo("403 access_denied");
        assertThat(gateway.send(chat("'lora_path':'ours'").key("sk-a")).status())
                .isEqualTo(200);
    }

    private static List<String> models(TestGateway gateway, String key) {
        return gateway.send(Request.get("/v1/models").key(key))
                .json()
                .get("data")
                .valueStream()
                .map(card -> card.get("id").asString())
                .toList();
    }

    @Test
    void anHttpsBackendNeedsATrustedCertificateForItsName(@TempDir Path directory) throws Exception {
        Path keys = directory.resolve("keys.p12");
        ScriptedBackend backend = rig.backend(Certificates.selfSigned(keys).getServerSocketFactory())
                .always(call -> call.complete(1, 1));
        String file = """
                pools:
                  %2$s: {endpoints: ["https://localhost:%1$d"], models: [m], max-wait: {standard: 0s}}
                  misnamed: {endpoints: ["https://127.0.0.1:%1$d"], models: [misnamed], max-wait: {standard: 0s}}
                routes: [{id: direct, uri: "https://localhost:%1$d", predicates: [Path=/x/**]}]
                """;
        TestGateway gateway =
                rig.gateway(file.formatted(backend.port(), "untrusted").replace("misnamed:", "other:"));
        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");

        Certificates.trust(keys, rig);
        gateway.reload(file.formatted(backend.port(), "trusted"));

        assertThat(gateway.send(chat().model("misnamed")).verdict()).isEqualTo("503 unavailable");
        assertThat(backend.calls()).isEmpty();
        assertThat(gateway.send(chat()).status()).isEqualTo(200);
        assertThat(gateway.send(chat().to("/x/v1/chat/completions")).status()).isEqualTo(200);
    }
}
