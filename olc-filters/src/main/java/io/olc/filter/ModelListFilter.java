package io.olc.filter;

import io.olc.call.Call;
import io.olc.decision.Routes;
import io.olc.pool.ModelCard;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import java.util.Map;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Answers {@code GET /v1/models} with the models that the caller may use. It must be admitted, but costs nothing. */
public final class ModelListFilter extends StageFilter {
    static final String PATH = "/v1/models";

    private final ModelLister lister;
    private final JsonMapper json = JsonMapper.shared();

    public ModelListFilter(ModelLister lister) {
        super(OWN_ANSWERS);
        this.lister = lister;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        return call.head().path().equals(PATH) && Routes.isDefault(call.facts().route())
                ? answer(call)
                : chain.filter(exchange);
    }

    private Mono<Void> answer(Call call) {
        return Flux.fromIterable(call.snapshot().pools().all())
                .concatMap(pool -> modelsOf(pool, call))
                .concatMapIterable(Map::values)
                .concatWith(Flux.fromIterable(call.snapshot().aliases().exactNames())
                        .map(ModelCard::named))
                .filter(card -> call.facts().caller().models().matches(card.id()))
                .distinct(ModelCard::id)
                .map(ModelCard::json)
                .collectList()
                .flatMap(cards -> {
                    ObjectNode list = json.createObjectNode().put("object", "list");
                    list.putArray("data").addAll(cards);
                    return OwnAnswers.json(call, 200, json.writeValueAsBytes(list));
                });
    }

    /** Where credentials pass through, the backend may list its models to the caller though not to the gateway. */
    private Mono<Map<String, ModelCard>> modelsOf(Pool pool, Call call) {
        String authorization = call.head().header(HttpHeaders.AUTHORIZATION);
        return pool.models().isEmpty() && call.snapshot().tenants().open() && authorization != null
                ? lister.list(pool, authorization)
                : Mono.just(pool.models());
    }
}
