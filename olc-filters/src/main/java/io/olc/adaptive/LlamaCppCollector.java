package io.olc.adaptive;

import java.time.Duration;

final class LlamaCppCollector implements Collector {
    @Override
    public BackendLoad read(MetricsPage page) {
        return new BackendLoad(
                page.sum("llamacpp:requests_deferred"),
                page.sum("llamacpp:requests_processing"),
                page.max("llamacpp:kv_cache_usage_ratio"));
    }

    /** It notices that an unstreamed call's client has left only after a quiet second, which each scrape restarts. */
    @Override
    public Duration rest() {
        return Duration.ofMillis(1100);
    }

    /** Its count of tokens rises only when a call ends. */
    @Override
    public BackendWork work(MetricsPage page) {
        return new BackendWork(page.sum("llamacpp:n_decode_total"), true, Double.NaN, Double.NaN);
    }
}
