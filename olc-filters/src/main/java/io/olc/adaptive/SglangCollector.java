package io.olc.adaptive;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** SGLang repeats its calls for each priority and each tensor or pipeline rank; only data-parallel ranks add up. */
final class SglangCollector implements Collector {
    @Override
    public BackendLoad read(MetricsPage page) {
        return new BackendLoad(
                count(page, "sglang:num_queue_reqs"),
                count(page, "sglang:num_running_reqs"),
                page.max("sglang:token_usage"));
    }

    private static double count(MetricsPage page, String name) {
        Map<List<String>, Double> byEngine = new HashMap<>();
        for (MetricsPage.Sample sample : page.samples(name)) {
            if (sample.label("priority").isEmpty()) {
                byEngine.merge(List.of(sample.label("model_name"), sample.label("dp_rank")), sample.value(), Math::max);
            }
        }
        return byEngine.values().stream().reduce(Double::sum).orElse(Double.NaN);
    }
}
