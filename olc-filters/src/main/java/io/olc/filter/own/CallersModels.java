package io.olc.filter.own;

import io.olc.call.Call;
import io.olc.model.settings.AliasConfig;
import io.olc.pool.ModelCard;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.ObjectNode;

/** The models and exact aliases that a caller may use. */
final class CallersModels {
    /** @param served the model whose description it has: its own, or that of an alias's model */
    record Listed(ModelCard card, String served) {}

    private CallersModels() {}

    static Mono<List<Listed>> of(Call call, ModelLister lister) {
        return Flux.fromIterable(call.snapshot().pools().all())
                .concatMap(pool -> modelsOf(pool, call, lister))
                .concatMapIterable(Map::values)
                .distinct(ModelCard::id)
                .collectMap(ModelCard::id, card -> card, LinkedHashMap::new)
                .map(cards -> withAliases(call, cards));
    }

    /** Where credentials pass through, the backend may list its models to the caller though not to the gateway. */
    private static Mono<Map<String, ModelCard>> modelsOf(Pool pool, Call call, ModelLister lister) {
        String authorization = call.head().header(HttpHeaders.AUTHORIZATION);
        return pool.models().isEmpty() && call.snapshot().tenants().open() && authorization != null
                ? lister.list(pool, authorization)
                : Mono.just(pool.models());
    }

    private static List<Listed> withAliases(Call call, Map<String, ModelCard> cards) {
        Map<String, Listed> all = new LinkedHashMap<>();
        cards.forEach((id, card) -> all.put(id, new Listed(card, id)));
        for (AliasConfig alias : call.snapshot().config().aliases()) {
            if (call.snapshot().aliases().exactNames().contains(alias.name())) {
                all.put(alias.name(), listed(alias, cards));
            }
        }
        return all.values().stream()
                .filter(model -> call.facts().caller().models().matches(model.card.id()))
                .toList();
    }

    /** As its model with the shortest context, since a prompt has to fit whichever one serves. */
    private static Listed listed(AliasConfig alias, Map<String, ModelCard> cards) {
        return Stream.concat(
                        alias.split().keySet().stream()
                                .filter(model -> alias.split().getOrDefault(model, 0L) > 0),
                        Stream.ofNullable(alias.fallback()))
                .map(model -> cards.getOrDefault(model, cards.get(model + ":latest")))
                .filter(Objects::nonNull)
                .min(Comparator.comparingLong(CallersModels::contextLength))
                .map(card -> new Listed(renamed(card, alias.name()), card.id()))
                .orElseGet(() -> new Listed(ModelCard.named(alias.name()), alias.name()));
    }

    private static long contextLength(ModelCard card) {
        return card.json()
                .path("max_model_len")
                .asLong(card.json().at("/meta/n_ctx").asLong(Long.MAX_VALUE));
    }

    private static ModelCard renamed(ModelCard card, String name) {
        ObjectNode json = ((ObjectNode) card.json().deepCopy()).put("id", name);
        // These would name models that the caller may not be meant to know.
        json.remove(List.of("parent", "aliases"));
        return new ModelCard(name, json.has("root") ? json.put("root", name) : json);
    }
}
