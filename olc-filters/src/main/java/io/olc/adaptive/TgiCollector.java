package io.olc.adaptive;

final class TgiCollector implements Collector {
    @Override
    public BackendLoad read(MetricsPage page) {
        return new BackendLoad(page.sum("tgi_queue_size"), page.sum("tgi_batch_current_size"), Double.NaN);
    }
}
