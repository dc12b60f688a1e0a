package io.olc.filter.own;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.filter.own.CallersModels.Listed;
import io.olc.model.Clock;
import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.pool.Pools;
import io.olc.pool.Prober;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What Ollama's clients ask for as they start, put together from the servers' own answers. */
final class OllamaLists {
    private static final String TAGS = "/api/tags";
    private static final String VERSION = "/api/version";
    static final Set<String> PATHS = Set.of(TAGS, VERSION, "/api/ps");

    /** What Ollama says of itself when it is built without a version. */
    private static final String NO_VERSION = "0.0.0";

    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final Duration KEPT = Duration.ofSeconds(5);
    private static final int MAX_PAGES = 4096;

    private final Prober prober;
    private final JsonMapper json = JsonMapper.shared();

    /** By URL. No limit counts these calls, so their number must not reach the servers. */
    private final Cache<String, Mono<JsonNode>> pages;

    OllamaLists(Prober prober, Clock clock) {
        this.prober = prober;
        this.pages = Caffeine.newBuilder()
                .maximumSize(MAX_PAGES)
                .expireAfterWrite(KEPT)
                .ticker(clock::nanos)
                .executor(Runnable::run)
                .build();
    }

    Mono<JsonNode> answer(String path, Pools pools, List<Listed> models) {
        Flux<JsonNode> said = Flux.fromIterable(pools.all())
                .flatMapSequential(pool ->
                        Flux.fromIterable(pool.endpoints()).flatMapSequential(endpoint -> page(pool, endpoint, path)));
        if (path.equals(VERSION)) {
            return said.filter(page -> page.path("version").isString())
                    .map(page -> page.path("version").stringValue())
                    .next()
                    .defaultIfEmpty(NO_VERSION)
                    .map(version -> json.createObjectNode().put("version", version));
        }
        return said.concatMapIterable(page -> page.path("models"))
                .ofType(ObjectNode.class)
                .collect(
                        HashMap<String, ObjectNode>::new,
                        (entries, entry) ->
                                entries.putIfAbsent(entry.path("name").asString(""), entry))
                .map(entries -> list(models, entries, path.equals(TAGS)));
    }

    private Mono<JsonNode> page(Pool pool, Endpoint endpoint, String path) {
        return pages.get(
                endpoint.uri() + path,
                url -> prober.get(pool, endpoint, path, null)
                        .timeout(TIMEOUT)
                        .filter(answer -> answer.status() == 200)
                        .map(answer -> json.readTree(answer.body()))
                        .onErrorComplete()
                        .cache());
    }

    /** @param all whether to list the models that no server has an entry for */
    private JsonNode list(List<Listed> models, Map<String, ObjectNode> entries, boolean all) {
        ObjectNode body = json.createObjectNode();
        ArrayNode list = body.putArray("models");
        for (Listed model : models) {
            ObjectNode entry = entries.getOrDefault(model.served(), entries.get(model.served() + ":latest"));
            if (entry != null || all) {
                String name = model.card().id();
                list.add((entry == null ? blank() : entry.deepCopy())
                        .put("name", name)
                        .put("model", name));
            }
        }
        return body;
    }

    private ObjectNode blank() {
        ObjectNode entry = json.createObjectNode()
                .put("modified_at", Instant.EPOCH.toString())
                .put("size", 0)
                .put("digest", "0".repeat(64));
        entry.putObject("details");
        return entry;
    }
}
