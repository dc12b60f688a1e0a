package io.olc.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.QueueConfig;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PoolModelsTest {
    /** @param named what the file gives the pool; the lists are of its two endpoints, where "sql" is an adapter */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "it lists the model, '', m, m, m, true",
        "only the other lists it, '', x, m, m, false",
        "none lists it, '', x, y, m, true",
        "it lists nothing, '', '', m, m, true",
        "it lists nothing and the other has an adapter, '', '', sql, sql, false",
        "it lists it with the implied tag, '', m:latest, m, m, true",
        "only the other lists it with that tag, '', x, m:latest, m, false",
        "it lists none of the named, m, /weights/m, m, m, true",
        "it lists another of the named, m x, x, m, m, false"
    })
    void whetherAnEndpointHasAModel(String when, String named, String own, String others, String model, boolean has) {
        var config = new PoolConfig(
                "p",
                List.of(URI.create("http://127.0.0.1:1"), URI.create("http://127.0.0.1:2")),
                named.isEmpty() ? List.of() : List.of(named.split(" ", -1)),
                null,
                PoolConfig.Timeouts.DEFAULT,
                true,
                QueueConfig.DEFAULT,
                null,
                BackendTls.DEFAULT,
                Set.of(),
                false);
        Pool pool = Pools.NONE
                .reconfigure(
                        List.of(config),
                        Mode.ENFORCE,
                        new Discovery(name -> Mono.empty()),
                        new ManualClock(Instant.EPOCH))
                .named("p");
        pool.endpoints().get(0).models = listing(own);
        pool.endpoints().get(1).models = listing(others);
        pool.gatherModels();

        assertThat(pool.has(pool.endpoints().get(0), model)).as(when).isEqualTo(has);
    }

    private static Map<String, ModelCard> listing(String id) {
        JsonNode card = JsonMapper.shared().createObjectNode().put("parent", id.equals("sql") ? "m" : null);
        return id.isEmpty() ? Map.of() : Map.of(id, new ModelCard(id, card));
    }
}
