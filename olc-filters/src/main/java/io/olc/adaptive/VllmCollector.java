package io.olc.adaptive;

/** vLLM has one series for each data-parallel engine. */
final class VllmCollector implements Collector {
    @Override
    public BackendLoad read(MetricsPage page) {
        // Some versions give the cache's usage under both its names.
        double kvUsage = page.max("vllm:kv_cache_usage_perc");
        return new BackendLoad(
                page.sum("vllm:num_requests_waiting"),
                page.sum("vllm:num_requests_running"),
                Double.isNaN(kvUsage) ? page.max("vllm:gpu_cache_usage_perc") : kvUsage);
    }
}
