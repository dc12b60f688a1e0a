package io.olc.adaptive;

import org.apache.commons.lang3.math.NumberUtils;

/** vLLM has one series for each data-parallel engine. */
final class VllmCollector implements Collector {
    @Override
    public BackendLoad read(MetricsPage page) {
        // Some versions give the cache's usage under both its names.
        double kvUsage = page.max("vllm:kv_cache_usage_perc");
        // The total includes calls that wait for an adapter, a grammar or a transfer, while the engine may be idle.
        double forCapacity = page.samples("vllm:num_requests_waiting_by_reason").stream()
                .filter(sample -> sample.label("reason").equals("capacity"))
                .mapToDouble(MetricsPage.Sample::value)
                .reduce(Double::sum)
                .orElse(Double.NaN);
        return new BackendLoad(
                Double.isNaN(forCapacity) ? page.sum("vllm:num_requests_waiting") : forCapacity,
                page.sum("vllm:num_requests_running"),
                Double.isNaN(kvUsage) ? page.max("vllm:gpu_cache_usage_perc") : kvUsage);
    }

    @Override
    public BackendWork work(MetricsPage page) {
        return new BackendWork(
                page.sum("vllm:generation_tokens_total"),
                false,
                page.sum("vllm:time_to_first_token_seconds_count"),
                page.sum("vllm:num_preemptions_total"));
    }

    @Override
    public BackendCache cache(MetricsPage page) {
        return new BackendCache(
                page.samples("vllm:cache_config_info").stream()
                        .mapToDouble(VllmCollector::cacheTokens)
                        .reduce(Double::sum)
                        .orElse(Double.NaN),
                page.sum("vllm:prefix_cache_queries_total"),
                page.sum("vllm:prefix_cache_hits_total"));
    }

    private static double cacheTokens(MetricsPage.Sample engine) {
        if (engine.label("enable_prefix_caching").equals("False")) {
            return 0;
        }
        // Blocks overstate the cache of a hybrid model, whose groups of layers share them.
        double stated = size(engine, "kv_cache_size_tokens");
        return Double.isNaN(stated) ? size(engine, "num_gpu_blocks") * size(engine, "block_size") : stated;
    }

    /** NaN if the label is absent or {@code None}. */
    private static double size(MetricsPage.Sample engine, String label) {
        long size = NumberUtils.toLong(engine.label(label));
        return size > 0 ? (double) size : Double.NaN;
    }

    @Override
    public boolean asleep(MetricsPage page) {
        return page.samples("vllm:engine_sleep_state").stream()
                .anyMatch(engine -> engine.label("sleep_state").equals("awake") && engine.value() == 0);
    }

    @Override
    public boolean takesVllmFields() {
        return true;
    }
}
