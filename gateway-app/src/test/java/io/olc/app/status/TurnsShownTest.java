package io.olc.app.status;

import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.boot.CacheReadings;
import io.olc.boot.LiveConfig;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.cache.CacheStatus;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** What the metrics, the usage log and the page say of the prefix cache and of calls that wait. */
class TurnsShownTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final int PROMPT_TOKENS = 12_000;

    private final ScriptedBackend backend = rig.backend().page("/health", probe -> probe.answer(200, ""));
    private TestGateway gateway;

    private String pool(String name, String more) {
        return "pools: {'%s': {endpoints: ['%s'], models: [m]%s}}\n".formatted(name, backend.url(), more);
    }

    private void start(String more) {
        gateway = rig.ownGateway(pool("main", more), beans -> {});
    }

    /** Returns once the gateway has read it. The cache has room for one conversation. */
    private void report(long queriedTokens, long hitTokens) {
        backend.page("/metrics", probe -> probe.answer(200, """
                vllm:num_requests_waiting 0
                vllm:num_requests_running 1
                vllm:kv_cache_usage_perc 0.1
                vllm:cache_config_info{block_size="16",enable_prefix_caching="True",num_gpu_blocks="875"} 1
                vllm:prefix_cache_queries_total %d
                vllm:prefix_cache_hits_total %d
                """.formatted(queriedTokens, hitTokens)));
        eventually(() -> {
            gateway.clock().advance(Duration.ofSeconds(1));
            assertThat(gateway.metrics().sum("olc_endpoint_cache_queried_tokens_total"))
                    .isEqualTo(queriedTokens);
        });
        gateway.clock().advance(Duration.ofSeconds(1));
        awaitSample();
    }

    private void awaitSample() {
        long now = status().get("now").asLong();
        eventually(() -> assertThat(
                        gateway.admin("/api/status?after=" + now).json().get("samples"))
                .isNotEmpty());
    }

    private JsonNode status() {
        return gateway.admin("/api/status").json();
    }

    private static Request turnOf(String agent) {
        return Request.post(
                "/v1/chat/completions",
                "{'model':'m','messages':[{'role':'user','content':'%s'}]}"
                        .formatted((agent + " ").repeat(PROMPT_TOKENS)));
    }

    private void serve(Request request) {
        RawClient client = gateway.open(request);
        backend.next().complete(PROMPT_TOKENS, 1);
        assertThat(client.response().status()).isEqualTo(200);
        gateway.awaitIdle();
    }

    private Browser openPage() {
        Browser browser = rig.closing(new Browser());
        browser.open(gateway.adminUrl().resolve("/").toString());
        return browser;
    }

    @Test
    void aConversationThatWaitsForItsTurnIsShownEverywhere() {
        start("");
        report(5000, 0);
        report(6000, 750);
        serve(turnOf("ann"));
        serve(turnOf("bob"));
        gateway.open(turnOf("bob"));
        BackendCall bobs = backend.next();
        RawClient ann = gateway.open(turnOf("ann"));

        gateway.awaitMetric("olc_waiting_for_turn{pool=\"main\"}", 1);
        gateway.clock().advance(Duration.ofSeconds(1));
        assertThat(gateway.metrics())
                .returns(14_000L, metrics -> metrics.sum("olc_endpoint_cache_tokens"))
                .returns(750L, metrics -> metrics.sum("olc_endpoint_cache_hit_tokens_total"))
                .returns(1L, metrics -> metrics.sum("olc_endpoint_conversations"))
                .returns(1L, metrics -> metrics.sum("olc_waits_total", "reason=turn"))
                .returns(0L, metrics -> metrics.sum("olc_queued"));
        Browser browser = openPage();
        eventually(() -> assertThat(browser.texts(".figure b")).containsExactly("75%", "1", "1"));
        assertThat(browser.texts(".story p"))
                .singleElement()
                .asString()
                .contains("1 call waits for a turn", "not a fault");
        assertThat(browser.texts(".verdict.OK .state")).contains("Taking turns");
        eventually(() ->
                assertThat(browser.texts(".legend span")).contains("main75%", "in the cache1", "waiting for a turn1"));
        assertThat(browser.complaints()).isEmpty();

        bobs.complete(PROMPT_TOKENS, 1);
        eventually(() -> {
            gateway.clock().advance(Duration.ofSeconds(1));
            assertThat(backend.calls()).hasSize(4);
        });
        backend.next().complete(PROMPT_TOKENS, 1);
        assertThat(ann.response().status()).isEqualTo(200);
        assertThat(gateway.records())
                .map(record -> record.path("wait_reason").asString("none"))
                .containsExactly("none", "none", "none", "turn");
    }

    @Test
    void aBackendsRestartDoesNotBendTheHitRate() {
        start("");
        report(5000, 4000);
        report(100, 0);
        report(1100, 250);

        assertThat(status().at("/pools/0/hit_rate").asDouble()).isEqualTo(0.25);
    }

    @Test
    void kvTokensIsSuggestedOnlyOnceLongConversationsCome() {
        start("");
        serve(Request.chat());
        serve(turnOf("ann"));
        gateway.clock().advance(Duration.ofSeconds(1));
        assertThat(status().get("pools")).isEmpty();

        serve(turnOf("ann"));
        gateway.clock().advance(Duration.ofSeconds(1));
        assertThat(status().at("/pools/0/sentences/1").asString()).contains("kv-tokens");
        assertThat(gateway.metrics().series())
                .containsEntry(
                        "olc_endpoint_conversations{endpoint=\"" + backend.url() + "\",pool=\"main\"}", Double.NaN);
    }

    @Test
    void aQueuedCallAndItsRefusalSayWhatHeldThem() {
        start(", concurrency: 1");
        gateway.open(Request.chat());
        BackendCall running = backend.next();
        RawClient late = gateway.open(Request.chat());
        Browser browser = openPage();
        eventually(() -> assertThat(browser.texts(".story p"))
                .containsExactly("1 call waits for a place under the pool's fixed concurrency."));

        gateway.clock().advance(Duration.ofSeconds(11));

        assertThat(late.response().verdict()).isEqualTo("429 overloaded");
        eventually(() -> assertThat(browser.texts("#refusals .muted"))
                .endsWith("rule pool:main", "It waited 11 s for a place under the pool's fixed concurrency."));
        eventually(() -> assertThat(browser.texts(".story p")).containsExactly("No call is waiting."));
        assertThat(browser.texts(".chart h2")).doesNotContain("Cache hit rate", "Conversations");
        running.complete(1, 1);
    }

    @Test
    void allWhoLookWithinASecondShareOneReading() {
        start("");
        CacheReadings readings = gateway.bean(CacheReadings.class);
        Pool pool =
                gateway.bean(LiveConfig.class).get().pools().all().iterator().next();
        Endpoint endpoint = pool.endpoints().get(0);
        CacheStatus first = readings.of(pool, endpoint);

        gateway.clock().advance(Duration.ofMillis(999));
        assertThat(readings.of(pool, endpoint)).isSameAs(first);
        gateway.clock().advance(Duration.ofMillis(1));
        assertThat(readings.of(pool, endpoint)).isNotSameAs(first);
    }

    @Test
    void everySeriesGoesWithItsPool() {
        start("");
        List<String> before = List.copyOf(gateway.metrics().series().keySet());
        assertThat(before).contains("olc_taken_back_total{pool=\"main\"}");

        gateway.reload(pool("next", ""));

        eventually(() -> assertThat(gateway.metrics().series().keySet())
                .filteredOn(series -> series.contains("pool="))
                .containsExactlyInAnyOrderElementsOf(before.stream()
                        .filter(series -> series.contains("pool="))
                        .map(series -> series.replace("\"main\"", "\"next\""))
                        .toList()));
    }
}
