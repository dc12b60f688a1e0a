package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.pool.Pools;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A call goes only where it can be served now. */
class PlacementTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String BASE = "{'id':'m'}";
    private static final String ADAPTER = BASE + ",{'id':'sql','parent':'m'}";

    private final ScriptedBackend first = list(rig.backend(), BASE).always(call -> call.complete(1, 1));
    private final ScriptedBackend second = list(rig.backend(), ADAPTER).always(call -> call.complete(1, 1));

    private static ScriptedBackend list(ScriptedBackend backend, String cards) {
        return backend.page("/v1/models", probe -> probe.answer(200, "{\"data\":[" + cards.replace('\'', '"') + "]}"));
    }

    private TestGateway onePool(String more) {
        TestGateway gateway =
                rig.gateway("pools: {main: {endpoints: ['%s', '%s']%s}}".formatted(first.url(), second.url(), more));
        eventually(
                () -> assertThat(gateway.send(Request.get("/v1/models")).body()).contains("sql"));
        return gateway;
    }

    private static void sleep(TestGateway gateway, ScriptedBackend backend, boolean asleep) {
        String page = "vllm:num_requests_running 0\nvllm:engine_sleep_state{engine=\"0\",sleep_state=\"awake\"} %d\n";
        backend.page("/metrics", probe -> probe.answer(200, page.formatted(asleep ? 0 : 1)));
        eventually(() -> {
            gateway.clock().advance(Duration.ofSeconds(asleep ? 30 : 1));
            assertThat(gateway.metrics().sum("olc_endpoint_up", "endpoint=" + backend.url()))
                    .isEqualTo(asleep ? 0 : 1);
        });
    }

    @Test
    void anAdapterIsServedOnlyWhereItIsLoadedAndIsFollowedWhenItMoves() {
        TestGateway gateway = onePool("");
        IntStream.range(0, 4).forEach(call -> gateway.send(chat().model("sql")));
        assertThat(second.calls()).hasSize(4);

        list(first, ADAPTER);
        list(second, BASE).always(call -> call.answer(404, "{}"));

        assertThat(gateway.send(chat().model("sql")).status()).isEqualTo(404);
        eventually(() -> assertThat(gateway.send(chat().model("sql")).status()).isEqualTo(200));
    }

    @Test
    void aCallThatWaitsForItsAdapterHoldsUpNoOther() {
        second.always(call -> {});
        TestGateway gateway = onePool(", concurrency: 1");
        gateway.open(chat().model("sql"));
        BackendCall running = second.next();
        List<RawClient> waiting = List.of(gateway.open(chat().model("sql")), gateway.open(chat().model("sql")));
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isEqualTo(2));

        assertThat(gateway.send(chat()).status()).isEqualTo(200);

        second.always(call -> call.complete(1, 1));
        running.complete(1, 1);
        assertThat(waiting).allMatch(client -> client.response().status() == 200);
        assertThat(first.calls()).hasSize(1);
    }

    @Test
    void aSleepingServerGetsNoCallUntilItWakes() {
        TestGateway gateway = onePool(", max-wait: {standard: 1h}");
        sleep(gateway, second, true);

        RawClient waiting = gateway.open(chat().model("sql"));
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());
        IntStream.range(0, 4).forEach(call -> gateway.send(chat()));
        assertThat(first.calls()).hasSize(4);
        assertThat(second.calls()).isEmpty();

        sleep(gateway, second, false);
        assertThat(waiting.response().status()).isEqualTo(200);
    }

    @Test
    void theSecondPoolOfAModelServesWhileTheFirstIsDown() {
        String file = "pools: {a: {endpoints: ['%s'], models: [m]}, b: {endpoints: ['%s'], models: [m]}}";
        TestGateway gateway = rig.gateway(file.formatted(first.url(), second.url()));
        gateway.send(chat());

        gateway.reload(file.formatted(rig.unreachable(), second.url()));
        gateway.send(chat());
        gateway.send(chat());

        assertThat(gateway.records())
                .extracting(record ->
                        record.get("status") + " " + record.get("pool").asString())
                .containsExactly("200 a", "200 b", "200 b");
    }

    @Test
    void aPoolThatIsPassedOverIsInDemandUntilItsCallsCease() {
        String demand = "olc_pool_demand{pool=\"a\"}";
        TestGateway gateway =
                rig.gateway("pools: {a: {endpoints: ['%s'], models: [m]}, b: {endpoints: ['%s'], models: [m]}}"
                        .formatted(first.url(), second.url()));
        sleep(gateway, first, true);
        gateway.awaitMetric(demand, 0);

        assertThat(gateway.send(chat()).status()).isEqualTo(200);

        assertThat(gateway.metrics().series().get(demand)).isPositive();
        gateway.clock().advance(Duration.ofSeconds(61));
        gateway.awaitMetric(demand, 0);
    }

    @Test
    void aCallToAPoolThatStaysDownWaitsAndIsToldWhenToRetry() {
        TestGateway gateway =
                rig.gateway("pools: {main: {endpoints: ['%s'], models: [m]}}".formatted(rig.unreachable()));
        RawClient leaving = gateway.open(chat());
        RawClient patient = gateway.open(chat());
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isEqualTo(2));
        leaving.close();
        eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isOne());

        gateway.clock().advance(Duration.ofSeconds(10));

        Response refusal = patient.response();
        assertThat(refusal.verdict()).isEqualTo("503 unavailable");
        assertThat(refusal.header("retry-after")).isEqualTo("5");
        assertThat(gateway.charges()).containsExactly("499 cancelled 0+0", "503 failed 0+0");
    }

    @ParameterizedTest
    @CsvSource({"'', olc://a, 200", "'', olc://b, 503", "', models: [m]', olc://b, 200"})
    void aPoolOfARouteBacksUpAnotherOnlyIfTheFileSaysSo(String models, String routed, int status) {
        TestGateway gateway = rig.gateway("""
                pools: {a: {endpoints: ['%s']%s}, b: {endpoints: ['%s']%s}}
                routes: [{id: premium, uri: '%s', predicates: ['Header=x-plan, premium']}]
                """.formatted(first.url(), models, second.url(), models, routed));
        Pools pools = gateway.bean(LiveConfig.class).get().pools();
        eventually(() -> assertThat(pools.all()).allMatch(pool -> pool.models().containsKey("m")));
        first.always(call -> call.answer(503, "{}"));

        assertThat(gateway.send(chat()).status()).isEqualTo(status);
        assertThat(second.calls()).hasSize(status == 200 ? 1 : 0);
    }

    @Test
    void aCallWaitsForItsOwnPoolIfItsFallbackHasNoServerAwake() {
        TestGateway gateway = rig.gateway("""
                pools:
                  a: {endpoints: ['%s'], models: [big], max-wait: {standard: 1h}}
                  b: {endpoints: ['%s'], models: [small], max-wait: {standard: 1h}}
                aliases: {m: {split: big, fallback: small}}
                """.formatted(first.url(), second.url()));
        sleep(gateway, first, true);
        sleep(gateway, second, true);
        RawClient waiting = gateway.open(chat());
        eventually(
                () -> assertThat(gateway.metrics().sum("olc_queued", "pool=a")).isOne());

        sleep(gateway, first, false);

        assertThat(waiting.response().status()).isEqualTo(200);
    }
}
