package io.olc.filter.own;

import io.olc.call.Call;
import io.olc.decision.RequestHead;
import io.olc.decision.RequestTags;
import io.olc.decision.Routes;
import io.olc.filter.OwnAnswers;
import io.olc.filter.StageFilter;
import io.olc.filter.own.CallersModels.Listed;
import io.olc.model.Clock;
import io.olc.pool.ModelLister;
import io.olc.pool.Pools;
import io.olc.pool.Prober;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Lists the models that the caller may use, in OpenAI's shape or Ollama's. It must be admitted, but costs nothing. */
public final class ModelListFilter extends StageFilter {
    private static final String PATH = "/v1/models";

    private final ModelLister lister;
    private final OllamaLists ollama;
    private final JsonMapper json = JsonMapper.shared();

    public ModelListFilter(ModelLister lister, Prober prober, Clock clock) {
        super(OWN_ANSWERS);
        this.lister = lister;
        this.ollama = new OllamaLists(prober, clock);
    }

    public static boolean serves(RequestHead head) {
        String path = head.path();
        return reads(head) && (path.equals(PATH) || path.startsWith(PATH + "/") || OllamaLists.PATHS.contains(path));
    }

    public static boolean reads(RequestHead head) {
        return head.method().equals("GET") || head.method().equals("HEAD");
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!serves(call.head()) || !Routes.isDefault(call.facts().route())) {
            return chain.filter(exchange);
        }
        return CallersModels.of(call, lister)
                .flatMap(models -> answer(call, models))
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(body -> OwnAnswers.json(call, 200, json.writeValueAsBytes(body)));
    }

    private Mono<JsonNode> answer(Call call, List<Listed> models) {
        String path = call.head().path();
        if (OllamaLists.PATHS.contains(path)) {
            return ollama.answer(path, call.snapshot().pools(), models);
        }
        if (path.equals(PATH)) {
            ObjectNode list = json.createObjectNode().put("object", "list");
            list.putArray("data")
                    .addAll(models.stream().map(model -> model.card().json()).toList());
            return Mono.just(list);
        }
        String id = path.substring(PATH.length() + 1);
        return Mono.just(models.stream()
                .filter(model -> model.card().id().equals(id))
                .findFirst()
                .orElseThrow(
                        () -> Pools.NONE.notServed(RequestTags.shortened(id)).toException())
                .card()
                .json());
    }
}
