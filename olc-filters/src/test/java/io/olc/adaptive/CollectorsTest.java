package io.olc.adaptive;

import static java.lang.Double.NaN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;

/** These pages follow their servers' sources, but for llama.cpp's. {@link VllmMetricsPagesTest} has vLLM's own. */
class CollectorsTest {
    /** What each collector that recognises the page reads from it. */
    private static List<BackendLoad> read(String text) {
        return BuiltInCollectors.ALL.stream()
                .map(collector -> collector.read(new MetricsPage(text)))
                .filter(load -> !load.equals(BackendLoad.UNKNOWN))
                .toList();
    }

    @Test
    void vllmsEnginesAddUpAndTheFullestCacheCounts() {
        assertThat(read("""
                # HELP vllm:num_requests_waiting Number of requests waiting.
                # TYPE vllm:num_requests_waiting gauge
                vllm:num_requests_waiting{engine="0",model_name="m"} 30.0
                vllm:num_requests_waiting{engine="1",model_name="m"} 0.0
                vllm:num_requests_waiting_by_reason{engine="0",reason="capacity"} 30.0
                other_vllm:num_requests_waiting 7
                vllm:num_requests_running{engine="0",model_name="m"} 1.2e+01
                vllm:num_requests_running{engine="1",model_name="a \\"} 9 b",} 3.0 1700000000000
                vllm:kv_cache_usage_perc{engine="0",model_name="m"} 0.9
                vllm:kv_cache_usage_perc{engine="1",model_name="m"} 0.2
                """)).containsExactly(new BackendLoad(30, 15, 0.9));
    }

    @Test
    void vllmsCacheIsReadUnderEitherNameOrBoth() {
        String old = "vllm:gpu_cache_usage_perc{model_name=\"m\"} 0.4\r\n";
        String current = "vllm:kv_cache_usage_perc{} 0.4";
        for (String page : List.of(old, current, old + current)) {
            assertThat(read(page)).containsExactly(new BackendLoad(NaN, NaN, 0.4));
        }
    }

    @Test
    void sglangsPrioritiesAndTensorRanksAreNotCountedTwice() {
        assertThat(read("""
                sglang:num_queue_reqs{dp_rank="0",tp_rank="0",priority=""} 5.0
                sglang:num_queue_reqs{dp_rank="0",tp_rank="1",priority=""} 5.0
                sglang:num_queue_reqs{dp_rank="0",tp_rank="0",priority="1"} 9.0
                sglang:num_queue_reqs{dp_rank="1",tp_rank="2",priority=""} 2.0
                sglang:num_running_reqs{tp_rank="0",pp_rank="0"} 8.0
                sglang:num_running_reqs{tp_rank="0",pp_rank="1"} 8.0
                sglang:token_usage{dp_rank="0"} 0.25
                sglang:token_usage{dp_rank="1"} 0.5
                """)).containsExactly(new BackendLoad(7, 8, 0.5));
    }

    @Test
    void llamaCppAndTgiHaveNoCacheSignal() throws IOException {
        assertThat(read(new ClassPathResource("wire/metrics-deferred.response.txt").getContentAsString(UTF_8)))
                .containsExactly(new BackendLoad(3, 2, NaN));
        assertThat(read("tgi_queue_size 4\ntgi_batch_current_size 16\n")).containsExactly(new BackendLoad(4, 16, NaN));
    }

    @ParameterizedTest
    @ValueSource(strings = {"} NaN", "} +Inf", "} -1", "} 1e999", "}", "} 3x", ",a=\"open 3"})
    void oneUnusableSeriesMakesOnlyItsSignalUnknown(String ending) {
        assertThat(read("vllm:num_requests_running 2\nvllm:num_requests_waiting{engine=\"0\"} 1\n"
                        + "vllm:num_requests_waiting{engine=\"1\"" + ending))
                .containsExactly(new BackendLoad(NaN, 2, NaN));
    }

    @Test
    void aHugeLineDoesNotHideTheRest() {
        String labels = "a=\"" + "x\\\"".repeat(300_000) + "\"," + "b=\"c\",".repeat(100_000);
        String comment = "# " + "tgi_queue_size ".repeat(100_000);
        assertThat(read(comment + "\ntgi_queue_size{" + labels + "} 4")).containsExactly(new BackendLoad(4, NaN, NaN));
        assertThat(read("<html>vllm:num_requests_waiting 3</html>")).isEmpty();
    }

    private static BackendCache vllmCache(String... engines) {
        return new VllmCollector()
                .cache(new MetricsPage(Stream.of(engines)
                        .map(labels -> "vllm:cache_config_info{" + labels.replace('\'', '"') + "} 1.0\n")
                        .collect(Collectors.joining())));
    }

    @Test
    void vllmsCacheIsItsStatedSizeOrItsBlocksOverAllEngines() {
        String blocks = "block_size='16',num_gpu_blocks='100'";
        assertThat(vllmCache(blocks, blocks + ",kv_cache_size_tokens='None'").tokens())
                .isEqualTo(3200);
        assertThat(vllmCache(blocks + ",kv_cache_size_tokens='800'").tokens()).isEqualTo(800);
        assertThat(vllmCache(blocks + ",enable_prefix_caching='False'").tokens())
                .isZero();
        assertThat(vllmCache("block_size='16',num_gpu_blocks='None'")).isEqualTo(BackendCache.UNKNOWN);
        assertThat(vllmCache()).isEqualTo(BackendCache.UNKNOWN);
    }

    @Test
    void sglangsCacheAddsUpOverDataParallelRanksOnly() {
        Collector sglang = new SglangCollector();
        assertThat(sglang.cache(new MetricsPage("""
                sglang:max_total_num_tokens{dp_rank="0",tp_rank="0"} 5000.0
                sglang:max_total_num_tokens{dp_rank="0",tp_rank="1"} 5000.0
                sglang:max_total_num_tokens{dp_rank="1",tp_rank="2"} 5000.0
                """))).isEqualTo(new BackendCache(10_000, NaN, NaN));
        assertThat(sglang.cache(new MetricsPage("sglang:max_total_num_tokens 0.0")))
                .isEqualTo(BackendCache.UNKNOWN);
    }
}
