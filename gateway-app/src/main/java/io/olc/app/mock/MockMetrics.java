package io.olc.app.mock;

/** The Prometheus page, with vLLM's names and labels. */
final class MockMetrics {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final StringBuilder page = new StringBuilder();
    private final String labels;

    private MockMetrics(String model) {
        labels = "engine=\"0\",model_name=" + Json.text(model);
    }

    static String render(String model, EngineLoad load, Counters counters) {
        return new MockMetrics(model)
                .add("num_requests_running", "Requests in the running batch.", load.running())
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
