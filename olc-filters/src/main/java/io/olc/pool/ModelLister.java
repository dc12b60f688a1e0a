package io.olc.pool;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** Asks a pool's endpoints which models they serve. */
public final class ModelLister {
    private static final Logger log = LoggerFactory.getLogger(ModelLister.class);
    static final int MAX_MODELS = 10_000;

    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** By the {@code owned_by} of their models. */
    private static final Set<String> TAKE_VLLM_FIELDS = Set.of("vllm", "sglang");

    private final Prober prober;

    public ModelLister(Prober prober) {
        this.prober = prober;
    }

    /** Updates the pool. An endpoint that does not answer keeps the models that it had. */
    public Mono<Void> refresh(Pool pool) {
        return refresh(pool, pool.endpoints());
    }

    /** Asks an endpoint once, so that a list that hangs delays only the first calls. It completes within 2 s of that. */
    public CompletableFuture<?> firstListing(Pool pool, Endpoint endpoint) {
        synchronized (endpoint) {
            if (endpoint.asked == null) {
                endpoint.asked =
                        refresh(pool, List.of(endpoint)).onErrorComplete().toFuture();
            }
            return endpoint.asked;
        }
    }

    private Mono<Void> refresh(Pool pool, List<Endpoint> endpoints) {
        return Flux.fromIterable(endpoints)
                .flatMap(endpoint -> byId(ask(pool, endpoint, "", null))
                        .filter(models -> !models.isEmpty())
                        .doOnNext(models -> endpoint.models = models))
                .then(Mono.fromRunnable(pool::gatherModels));
    }

    /** What any endpoint lists. Never fails. */
    public Mono<Map<String, ModelCard>> list(Pool pool, @Nullable String callersAuthorization) {
        return list(pool, "", callersAuthorization);
    }

    /** @param prefix what comes before {@code /v1} in the server's paths */
    public Mono<Map<String, ModelCard>> list(Pool pool, String prefix, @Nullable String callersAuthorization) {
        return byId(Flux.fromIterable(pool.endpoints())
                .flatMapSequential(endpoint -> ask(pool, endpoint, prefix, callersAuthorization)));
    }

    private Flux<ModelCard> ask(Pool pool, Endpoint endpoint, String prefix, @Nullable String callersAuthorization) {
        return prober.get(pool, endpoint, prefix + "/v1/models", callersAuthorization)
                .timeout(TIMEOUT)
                .flatMapIterable(answer -> read(endpoint, answer))
                .onErrorResume(error -> {
                    log.debug("{} did not list its models: {}", endpoint.uri(), error.toString());
                    return Mono.empty();
                });
    }

    private static Mono<Map<String, ModelCard>> byId(Flux<ModelCard> cards) {
        return cards.distinct(ModelCard::id)
                .take(MAX_MODELS)
                .collectMap(ModelCard::id, card -> card, LinkedHashMap::new);
    }

    private static List<ModelCard> read(Endpoint endpoint, Prober.Answer answer) {
        try {
            List<ModelCard> cards = answer.status() == 200 ? parse(answer.body()) : List.of();
            if (cards.stream()
                    .anyMatch(card -> TAKE_VLLM_FIELDS.contains(
                            card.json().path("owned_by").asString("")))) {
                endpoint.takesVllmFields = true;
            }
            return cards;
        } finally {
            endpoint.wantsAnotherKey = answer.status() == 401;
            // Last, since waiting calls are then sent.
            endpoint.heard = answer.status() < 500;
        }
    }

    private static List<ModelCard> parse(String body) {
        return JsonMapper.shared()
                .readTree(body)
                .path("data")
                .valueStream()
                .filter(card -> card.path("id").isString())
                .map(card -> new ModelCard(card.path("id").stringValue(), card))
                .toList();
    }
}
