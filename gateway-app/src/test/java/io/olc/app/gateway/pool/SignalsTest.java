package io.olc.app.gateway.pool;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import io.olc.adaptive.Collector;
import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.LiveConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the gateway learns by asking its backends, and what it does about it. Probes follow the manual clock. */
class SignalsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String SHED = """
            rules: [{name: shed, admission: {deny-when: {pool: main, signal: waiting, above: 10}}}]
            """;

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
    private TestGateway gateway;

    private String pool(Object... more) {
        String others = more.length == 0 ? "" : ", '" + more[0] + "'";
        return "pools: {main: {endpoints: ['%s'%s], models: [m], api-key: sk-pool}}\n".formatted(backend.url(), others);
    }

    private static Consumer<BackendCall> waiting(Object calls) {
        return probe -> probe.answer(200, "vllm:num_requests_waiting " + calls + "\n");
    }

    private void inTime(ThrowingRunnable assertion) {
        eventually(() -> {
            gateway.clock().advance(Duration.ofMillis(100));
            assertion.run();
        });
    }

    private void awaitGauge(long value, String name, String... labels) {
        inTime(() -> assertThat(gateway.metrics().sum(name, labels)).isEqualTo(value));
    }

    private void awaitWaiting(int calls) {
        backend.page("/metrics", waiting(calls));
        awaitGauge(calls, "olc_endpoint_signal", "signal=waiting");
    }

    /** Each health check shows that the gateway has had its turn to scrape too. */
    private int scrapesDuring(int healthChecks) {
        int before = backend.probes("/metrics").size();
        for (int i = 0; i < healthChecks; i++) {
            int checks = backend.probes("/health").size();
            gateway.clock().advance(Duration.ofSeconds(1));
            eventually(() -> assertThat(backend.probes("/health")).hasSizeGreaterThan(checks));
        }
        return backend.probes("/metrics").size() - before;
    }

    private void start(String yaml) {
        backend.page("/health", probe -> probe.answer(200, ""));
        gateway = rig.gateway(yaml);
    }

    @Test
    void denyWhenFollowsTheBackendsQueue() {
        backend.page("/metrics", waiting(0));
        start(pool() + SHED);

        awaitWaiting(11);
        Response refused = gateway.send(chat());
        assertThat(refused.verdict()).startsWith("429 overloaded");
        assertThat(refused.header("x-olc-rule")).isEqualTo("shed");
        assertThat(refused.header("retry-after")).isEqualTo("2");
        awaitWaiting(8);
        assertThat(gateway.send(chat()).status()).isEqualTo(200);
        assertThat(backend.probes("/metrics").get(0).headers().get("Authorization"))
                .isEqualTo("Bearer sk-pool");
    }

    @Test
    void metricsThatFailHangOrMakeNoSenseAreUnknownUntilTheyRecover() {
        backend.page("/metrics", waiting(0));
        start(pool() + SHED);
        for (Consumer<BackendCall> fault : List.<Consumer<BackendCall>>of(
                waiting("NaN"), probe -> probe.answer(500, ""), BackendCall::drop, BackendCall::awaitClose)) {
            awaitWaiting(30);
            assertThat(gateway.send(chat()).status()).isEqualTo(429);

            backend.page("/metrics", fault);
            awaitGauge(1, "olc_endpoint_signals_stale");
            assertThat(gateway.send(chat()).status()).isEqualTo(200);
        }
        awaitWaiting(5);
    }

    @Test
    void anIdlePoolIsScrapedRarelyAndABusyOneAtOnce() {
        backend.page("/metrics", waiting(1)).always(call -> {});
        start(pool());
        awaitWaiting(1);
        assertThat(scrapesDuring(8)).isLessThanOrEqualTo(1);

        backend.page("/metrics", waiting(7));
        gateway.clock().advance(Duration.ofMillis(250));
        gateway.open(chat());
        eventually(() -> assertThat(gateway.metrics().sum("olc_endpoint_signal", "signal=waiting"))
                .isEqualTo(7));
    }

    @Test
    void aBackendWithoutMetricsIsRarelyAskedForThem() {
        start(pool() + SHED);
        inTime(() -> assertThat(backend.probes("/metrics")).isNotEmpty());

        assertThat(scrapesDuring(8)).isLessThanOrEqualTo(1);
        assertThat(gateway.metrics().sum("olc_endpoint_signals_stale")).isOne();
    }

    @Test
    void anAdaptiveConcurrencyFallsUnderLoadAndRisesWhileItRefusesCalls() {
        backend.page("/metrics", waiting(50)).always(call -> {});
        start(pool() + """
                rules:
                  - name: steered
                    limits: [{concurrency: 2, adaptive: {pool: main, signal: waiting, target: 5, max: 3}}]
                """);
        awaitGauge(1, "olc_adaptive_limit", "rule=steered");
        gateway.open(chat());
        backend.next();
        assertThat(gateway.send(chat()).verdict()).startsWith("429 concurrency_limit_exceeded");

        backend.page("/metrics", waiting(0));
        inTime(() -> {
            gateway.open(chat());
            assertThat(gateway.metrics().sum("olc_adaptive_limit")).isEqualTo(3);
        });
    }

    @Test
    void aFailingHealthCheckEjectsAndAMissingOneDoesNot() {
        ScriptedBackend withoutPage = rig.backend().always(call -> call.complete(1, 1));
        start(pool(withoutPage.url()));

        backend.page("/health", probe -> probe.answer(503, ""));
        awaitGauge(0, "olc_endpoint_up", "endpoint=" + backend.url());
        for (int i = 0; i < 4; i++) {
            gateway.send(chat());
        }
        assertThat(withoutPage.calls()).hasSize(4);

        backend.page("/health", probe -> probe.answer(200, ""));
        awaitGauge(2, "olc_endpoint_up");
    }

    @Test
    void aServerThatStopsIsEjectedAndIsUsedAgainWhenItReturns() {
        MockSettings settings = MockSettings.defaults().withInstant().withModels("m");
        MockServer mock = MockServer.start(settings);
        start(pool(mock.url()));
        int port = mock.port();

        mock.close();
        awaitGauge(1, "olc_endpoint_up");
        MockServer back = rig.mock(settings.withPort(port));
        inTime(() -> {
            assertThat(gateway.send(chat()).status()).isEqualTo(200);
            assertThat(back.requests()).isPositive();
        });
    }

    @Test
    void aCollectorBeanReadsAnotherServersPage() {
        backend.page("/metrics", probe -> probe.answer(200, "acme_backlog 12\n"));
        Collector acme = page -> new BackendLoad(page.sum("acme_backlog"), Double.NaN, Double.NaN);
        gateway = rig.ownGateway(pool() + SHED, beans -> beans.registerBean(Collector.class, () -> acme));

        inTime(() -> assertThat(gateway.send(chat()).status()).isEqualTo(429));
    }

    @Test
    void theCachesSizeIsReadFromTheBackendUnlessTheFileStatesIt() {
        backend.page("/metrics", probe -> probe.answer(200, """
                vllm:num_requests_waiting 0
                vllm:cache_config_info{block_size="16",num_gpu_blocks="1000"} 1.0
                vllm:prefix_cache_queries_total 70
                vllm:prefix_cache_hits_total 30
                """));
        start(pool());
        Pool main =
                gateway.bean(LiveConfig.class).get().pools().all().iterator().next();
        Endpoint endpoint = main.endpoints().get(0);
        inTime(() ->
                assertThat(main.scheduler().cache(endpoint).capacityTokens()).isEqualTo(16_000));
        assertThat(endpoint.lastCache()).isEqualTo(new BackendCache(16_000, 70, 30));

        gateway.reload(pool().replace("models:", "kv-tokens: 2M, models:"));

        assertThat(main.scheduler().cache(endpoint).capacityTokens()).isEqualTo(2_000_000);
    }
}
