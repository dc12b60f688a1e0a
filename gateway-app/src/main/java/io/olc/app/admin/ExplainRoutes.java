package io.olc.app.admin;

import io.olc.boot.LiveConfig;
import io.olc.boot.Stores;
import io.olc.decision.Explanation;
import io.olc.decision.Sample;
import io.olc.filter.SampleReader;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRoutes;

/** Says what the gateway would do with a sample request. */
final class ExplainRoutes implements AdminRoutes {
    private static final String DEGRADED =
            "Redis is away. Shared limits show this replica's share, which decides only with 'on-failure: local'.";

    private final SampleReader samples;
    private final LiveConfig config;
    private final Stores stores;

    ExplainRoutes(SampleReader samples, LiveConfig config, Stores stores) {
        this.samples = samples;
        this.config = config;
        this.stores = stores;
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        routes.post(
                "/api/explain",
                (request, response) -> AdminJson.body(request, Sample.class)
                        .flatMap(this::explain)
                        .flatMap(explanation -> AdminJson.reply(response, explanation)));
    }

    private Mono<Explanation> explain(Sample sample) {
        try {
            return samples.explain(config.get(), sample, stores.degraded() ? List.of(DEGRADED) : List.of());
        } catch (IllegalArgumentException e) {
            throw AdminException.badRequest(String.valueOf(e.getMessage()));
        }
    }
}
