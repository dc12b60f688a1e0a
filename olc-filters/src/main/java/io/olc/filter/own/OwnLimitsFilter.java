package io.olc.filter.own;

import io.olc.call.Call;
import io.olc.decision.Decider;
import io.olc.decision.ReachableCounters;
import io.olc.decision.Routes;
import io.olc.filter.OwnAnswers;
import io.olc.filter.StageFilter;
import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Answers {@code GET /olc/limits} with what the caller has left. It must be admitted, but costs nothing. */
public final class OwnLimitsFilter extends StageFilter {
    public static final String PATH = "/olc/limits";

    private static final int MAX_MODELS = 100;

    private final Decider decider;
    private final LimitStore store;
    private final JsonMapper json = JsonMapper.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    public OwnLimitsFilter(Decider decider, LimitStore store) {
        super(OWN_ANSWERS);
        this.decider = decider;
        this.store = store;
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!call.head().path().equals(PATH) || !Routes.isDefault(call.facts().route())) {
            return chain.filter(exchange);
        }
        Map<String, String> query = exchange.getRequest().getQueryParams().toSingleValueMap();
        String path = Api.pathTag(Objects.requireNonNullElse(query.get(Tags.PATH), Api.CHAT.path()));
        if (Api.endingAtPool(path) == null) {
            throw Refusal.of(ErrorCode.INVALID_REQUEST, "'path' must be an inference path.")
                    .toException();
        }
        ReachableCounters reachable = new ReachableCounters(call.snapshot());
        for (String model : models(call, reachable, query.get(Tags.MODEL))) {
            reachable.addCaller(call.verdict().tags(), model, path, tags -> decider.matching(call.facts(), tags));
        }
        Map<Counter, ReachableCounters.Use> uses = new LinkedHashMap<>(reachable.found());
        uses.keySet().removeIf(counter -> counter.limit().shadow());
        return Mono.fromFuture(store.peek(List.copyOf(uses.keySet()), Tokens.NONE), true)
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(readings -> {
                    exchange.getResponse().getHeaders().setCacheControl("no-store");
                    return OwnAnswers.json(call, 200, body(call, List.copyOf(uses.values()), readings));
                });
    }

    /** The empty name stands for any model, where none is known. */
    private static List<String> models(Call call, ReachableCounters reachable, @Nullable String asked) {
        if (asked != null) {
            if (asked.length() > LlmRequest.MAX_MODEL_BYTES) {
                throw Refusal.of(ErrorCode.INVALID_REQUEST, "'model' is too long.")
                        .toException();
            }
            Refusal forbidden = Decider.forbidden(call.facts().caller(), asked, null, asked);
            if (forbidden != null) {
                throw forbidden.toException();
            }
            return List.of(asked);
        }
        List<String> known = reachable
                .models(call.facts().caller().models())
                .limit(MAX_MODELS + 1)
                .toList();
        if (known.size() > MAX_MODELS) {
            throw Refusal.of(
                            ErrorCode.INVALID_REQUEST,
                            "You may use over " + MAX_MODELS + " models. Name one with ?model=.")
                    .toException();
        }
        return known.isEmpty() ? List.of("") : known;
    }

    private byte[] body(Call call, List<ReachableCounters.Use> uses, List<Reading> readings) {
        ObjectNode body =
                json.createObjectNode().put("tenant", call.facts().caller().tenant());
        ArrayNode limits = body.putArray("limits");
        for (int i = 0; i < uses.size(); i++) {
            ReachableCounters.Use use = uses.get(i);
            ObjectNode limit = json.valueToTree(CounterStatus.of(readings.get(i)));
            if (use.shared()) {
                limit.retain("rule", "limit", "unit");
            }
            ArrayNode models = limit.put("shared", use.shared()).putArray("models");
            use.models().forEach(models::add);
            limits.add(limit);
        }
        return json.writeValueAsBytes(body);
    }
}
