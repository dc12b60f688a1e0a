package io.olc.adaptive;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** SGLang repeats its calls for each priority and each tensor or pipeline rank; only data-parallel ranks add up. */
final class SglangCollector implements Collector {
    @Override
    public BackendLoad read(MetricsPage page) {
        return new BackendLoad(
                count(page.samples("sglang:num_queue_reqs")),
                count(page.samples("sglang:num_running_reqs")),
                page.max("sglang:token_usage"));
    }

    /** Its {@code generation_tokens_total} rises only when a call ends. */
    @Override
    public BackendWork work(MetricsPage page) {
        List<MetricsPage.Sample> decoded = page.samples("sglang:realtime_tokens_total").stream()
                .filter(sample -> sample.label("mode").equals("decode"))
                .toList();
        return new BackendWork(count(decoded), false, Double.NaN, Double.NaN);
    }

    @Override
    public BackendCache cache(MetricsPage page) {
        double tokens = count(page.samples("sglang:max_total_num_tokens"));
        // A gauge reads 0 until it is first set, which does not mean that caching is off.
        return new BackendCache(tokens > 0 ? tokens : Double.NaN, Double.NaN, Double.NaN);
    }

    @Override
    public boolean takesVllmFields() {
        return true;
    }

    private static double count(List<MetricsPage.Sample> samples) {
        Map<List<String>, Double> byEngine = new HashMap<>();
        for (MetricsPage.Sample sample : samples) {
            if (sample.label("priority").isEmpty()) {
                byEngine.merge(List.of(sample.label("model_name"), sample.label("dp_rank")), sample.value(), Math::max);
            }
        }
        return byEngine.values().stream().reduce(Double::sum).orElse(Double.NaN);
    }
}
