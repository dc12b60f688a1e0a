package io.olc.app.gateway.admin;

import static io.olc.app.rig.BackendCall.DONE;
import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReloadTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend();

    private String file(String limit) {
        return "pools: {main: {endpoints: ['%s'], models: [m]}}\nrules: [{name: plan, limits: [%s]}]\n"
                .formatted(backend.url(), limit);
    }

    private static long passes(TestGateway gateway) {
        return Stream.generate(() -> gateway.send(chat()))
                .limit(8)
                .filter(response -> response.status() == 200)
                .count();
    }

    @Test
    void raisingALimitGrantsOnlyTheDifference() {
        backend.always(call -> call.complete(1, 1));
        TestGateway gateway = rig.gateway(file("{requests: 3, every: 1h}"));
        assertThat(passes(gateway)).isEqualTo(3);

        gateway.reload(file("{requests: 5, every: 1h}"));

        assertThat(passes(gateway)).isEqualTo(2);
    }

    @Test
    void neitherReorderingRulesNorARestartResetsThem() {
        backend.always(call -> call.complete(1, 1));
        String file = "pools: {main: {endpoints: ['%s']}}\nrules: [%s, %s]\n";
        String plan = "{name: plan, limits: [{requests: %d, every: 1h}]}";
        String other = "{name: other, limits: [{requests: 100, every: 1h}]}";
        TestGateway gateway = rig.ownGateway(file.formatted(backend.url(), plan.formatted(5), other), beans -> {});
        assertThat(passes(gateway)).isEqualTo(5);

        gateway.reload(file.formatted(backend.url(), other, plan.formatted(10)));
        gateway.restart();

        assertThat(passes(gateway)).isEqualTo(5);
    }

    @Test
    void aLoweredLimitHoldsAgainstRunningCalls() {
        TestGateway gateway = rig.gateway(file("{concurrency: 5}"));
        RawClient first = gateway.open(stream());
        BackendCall ending = backend.next().beginStream();
        gateway.open(stream());
        backend.next().beginStream();

        gateway.reload(file("{concurrency: 1}"));
        ending.endStream(1, 1);
        first.response();
        gateway.awaitMetric("olc_open_calls", 1);

        assertThat(passes(gateway)).isZero();
    }

    @Test
    void anOpenStreamOutlivesItsPoolAndKeepsItsSlot() {
        TestGateway gateway = rig.gateway(file("{concurrency: 1}"));
        RawClient client = gateway.open(stream());
        BackendCall call = backend.next().beginStream().chunk(token("a"));

        gateway.reload(file("{concurrency: 1}").replace("main", "renamed"));
        assertThat(passes(gateway)).isZero();
        call.endStream(1, 1);

        assertThat(client.response().body()).isEqualTo(token("a") + DONE);
        backend.always(next -> next.complete(1, 1));
        assertThat(passes(gateway)).isEqualTo(8);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "moed: off | mode",
                "routes: [{id: r, uri: 'olc://main', predicates: [Path=/a], filters: [StripPrefx=1]}] | StripPrefix"
            })
    void aBadFileLeavesTheLastGoodOneInForce(String mistake, String suggestion) {
        backend.always(call -> call.complete(1, 1));
        TestGateway gateway = rig.gateway(file("{requests: 1, every: 1h}"));

        assertThat(gateway.tryReload(file("{requests: 5, every: 1h}") + mistake))
                .singleElement()
                .asString()
                .contains(suggestion);

        assertThat(gateway.metrics().sum("olc_config_valid")).isZero();
        assertThat(passes(gateway)).isOne();
    }

    @Test
    void aRevokedKeyStopsWorkingUnprompted() {
        TestGateway gateway = rig.gateway(file("{concurrency: 1}") + "tenants: {team: {keys: [sk-old, sk-new]}}");
        Request models = Request.get("/v1/models").key("sk-old");
        assertThat(gateway.send(models).status()).isEqualTo(200);

        gateway.write(file("{concurrency: 1}") + "tenants: {team: {keys: [sk-new]}}");

        eventually(() -> assertThat(gateway.send(models).status()).isEqualTo(401));
    }

    @Test
    void aRestartSettlesTheCallsThatItCutsAndKeepsQuotas() {
        TestGateway gateway = rig.ownGateway(Spending.file(backend.url()), beans -> {});
        RawClient finishing = gateway.open(stream());
        BackendCall call = backend.next().beginStream().chunk(token("begun"));
        RawClient endless = gateway.open(stream());
        backend.next().beginStream().chunk(token("begun"));
        endless.readUntil("begun");
        RawClient leaving = gateway.open(stream());
        BackendCall abandoned = backend.next();

        CompletableFuture<Void> restart = CompletableFuture.runAsync(gateway::restart);
        eventually(() -> assertThat(gateway.admin("/health/readiness").status()).isEqualTo(503));
        leaving.close();
        abandoned.awaitClose();
        call.endStream(70, 30);

        assertThat(finishing.response().body()).endsWith(DONE);
        assertThat(endless.response().body())
                .contains("\"code\":\"unavailable\"")
                .doesNotContain(DONE);
        restart.join();
        assertThat(gateway.charges()).containsExactly("499 cancelled ~10+0", "200 completed 70+30", "200 failed ~10+1");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(3, 121));
    }
}
