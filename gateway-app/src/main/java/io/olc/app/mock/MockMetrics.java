package io.olc.app.mock;

import io.olc.app.mock.engine.CacheLookups;
import io.olc.app.mock.engine.Engine;
import io.olc.app.mock.engine.EngineSettings;

/** The Prometheus page, with vLLM's names and labels. */
final class MockMetrics {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";
    private static final String CACHE_CONFIG = "vllm:cache_config_info{block_size=\"%s\",enable_prefix_caching=\"%s\","
            + "engine=\"0\",kv_cache_size_tokens=\"%s\",num_gpu_blocks=\"%s\"} 1.0\n";

    private final StringBuilder page = new StringBuilder();
    private final String labels;

    private MockMetrics(String model) {
        labels = "engine=\"0\",model_name=" + Json.text(model);
    }

    static String render(MockSettings settings, EngineLoad load, Counters counters) {
        var metrics = new MockMetrics(settings.models().get(0));
        if (settings.timing() instanceof MockSettings.Batched batched) {
            metrics.addCache(batched.engine(), load.lookups());
        }
        return metrics.add("num_requests_running", "Requests in the running batch.", load.running())
                .add("num_requests_waiting", "Requests in the queue.", load.waiting())
                .describe("num_requests_waiting_by_reason", "Requests in the queue, by what they wait for.", "gauge")
                .series("num_requests_waiting_by_reason", ",reason=\"capacity\"", load.waiting())
                .series("num_requests_waiting_by_reason", ",reason=\"deferred\"", 0)
                .add("kv_cache_usage_perc", "Share of the KV cache in use, from 0 to 1.", load.kvUsage())
                .add("num_preemptions_total", "Requests put back in the queue.", load.preemptions())
                .add("prompt_tokens_total", "Prompt tokens read.", counters.sequencePromptTokens.get())
                .add("generation_tokens_total", "Tokens generated.", counters.generationTokens.get())
                .describe("time_to_first_token_seconds", "Only the count of first tokens.", "summary")
                .series("time_to_first_token_seconds_count", "", counters.firstTokens.get())
                .page
                .toString();
    }

    private void addCache(EngineSettings engine, CacheLookups lookups) {
        describe("cache_config_info", "The cache's settings, as labels.", "gauge");
        page.append(CACHE_CONFIG.formatted(
                Engine.BLOCK_TOKENS,
                engine.prefixCaching() ? "True" : "False",
                engine.kvTokens(),
                engine.kvTokens() / Engine.BLOCK_TOKENS));
        add("prefix_cache_queries_total", "Prompt tokens looked up in the prefix cache.", lookups.queriedTokens());
        add("prefix_cache_hits_total", "Prompt tokens found in the prefix cache.", lookups.hitTokens());
    }

    private MockMetrics add(String name, String help, Number value) {
        return describe(name, help, name.endsWith("_total") ? "counter" : "gauge")
                .series(name, "", value);
    }

    private MockMetrics describe(String name, String help, String type) {
        page.append("# HELP vllm:%1$s %2$s\n# TYPE vllm:%1$s %3$s\n".formatted(name, help, type));
        return this;
    }

    private MockMetrics series(String name, String moreLabels, Number value) {
        page.append("vllm:%s{%s%s} %s\n".formatted(name, labels, moreLabels, value.doubleValue()));
        return this;
    }
}
