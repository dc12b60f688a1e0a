package io.olc.filter;

import io.olc.call.Call;
import io.olc.decision.Decider;
import io.olc.decision.Routes;
import io.olc.decision.SessionIds;
import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.Demand;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.rule.Rule;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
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
    static final String PATH = "/olc/limits";

    private static final int MAX_MODELS = 100;

    /** @param shared whether other tenants may count on it too */
    private record Use(boolean shared, Set<String> models) {}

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
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!call.head().path().equals(PATH) || !Routes.isDefault(call.facts().route())) {
            return chain.filter(exchange);
        }
        Map<String, String> query = exchange.getRequest().getQueryParams().toSingleValueMap();
        String path = Api.pathTag(Objects.requireNonNullElse(query.get(Tags.PATH), Api.CHAT.path()));
        if (Api.endingAtPool(path) == null) {
            throw Refusal.of(ErrorCode.INVALID_REQUEST, "'path' must be an inference path.")
                    .toException();
        }
        Map<Counter, Use> uses = new LinkedHashMap<>();
        for (String model : models(call, query.get(Tags.MODEL))) {
            for (String served :
                    call.snapshot().aliases().servedBy(model, call.snapshot().pools())) {
                addUses(call, model, new Imagined(call.verdict().tags(), served, model, path, false), uses);
                addUses(call, model, new Imagined(call.verdict().tags(), served, model, path, true), uses);
            }
        }
        return Mono.fromFuture(store.peek(List.copyOf(uses.keySet()), Tokens.NONE), true)
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(readings -> {
                    exchange.getResponse().getHeaders().setCacheControl("no-store");
                    return OwnAnswers.json(call, 200, body(call, List.copyOf(uses.values()), readings));
                });
    }

    /** The empty name stands for any model, where none is known. */
    private static List<String> models(Call call, @Nullable String asked) {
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
        List<String> known = Stream.concat(
                        call.snapshot().pools().all().stream().flatMap(pool -> pool.models().keySet().stream()),
                        call.snapshot().aliases().exactNames().stream())
                .filter(call.facts().caller().models()::matches)
                .distinct()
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

    /** The tags of a call that the caller could make. */
    private record Imagined(Tags own, String served, String named, String path, boolean stream) implements Tags {
        @Override
        public @Nullable String get(String name) {
            return switch (name) {
                case MODEL -> served;
                case Tags.PATH -> path;
                case METHOD -> "POST";
                case STREAM -> String.valueOf(stream);
                default -> own.get(name);
            };
        }

        @Override
        public @Nullable String alias() {
            return named.equals(served) ? null : named;
        }
    }

    private void addUses(Call call, String model, Tags tags, Map<Counter, Use> uses) {
        for (Rule rule : decider.matching(call.facts(), tags)) {
            List<Counter> counters = new ArrayList<>();
            rule.addCounters(tags, Demand.ANY, counters);
            add(counters, !rule.countsOneTenant() && !call.snapshot().tenants().open(), model, uses);
        }
        Sessions sessions = call.snapshot().sessions();
        SessionKey session = SessionIds.find(call.verdict().tags(), tags);
        if (sessions != null && session != null) {
            List<Counter> counters = new ArrayList<>();
            sessions.addCounters(session, counters);
            add(counters, false, model, uses);
        }
    }

    private static void add(List<Counter> counters, boolean shared, String model, Map<Counter, Use> uses) {
        for (Counter counter : counters) {
            if (!counter.limit().shadow()) {
                uses.computeIfAbsent(counter, absent -> new Use(shared, new LinkedHashSet<>()))
                        .models
                        .add(model);
            }
        }
    }

    private byte[] body(Call call, List<Use> uses, List<Reading> readings) {
        ObjectNode body =
                json.createObjectNode().put("tenant", call.facts().caller().tenant());
        ArrayNode limits = body.putArray("limits");
        for (int i = 0; i < uses.size(); i++) {
            Use use = uses.get(i);
            ObjectNode limit = json.valueToTree(CounterStatus.of(readings.get(i)));
            if (use.shared) {
                limit.retain("rule", "limit", "unit");
            }
            ArrayNode models = limit.put("shared", use.shared).putArray("models");
            use.models.stream().filter(model -> !model.isEmpty()).forEach(models::add);
            limits.add(limit);
        }
        return json.writeValueAsBytes(body);
    }
}
