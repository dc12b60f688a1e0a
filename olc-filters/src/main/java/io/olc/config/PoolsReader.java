package io.olc.config;

import io.olc.model.PoolConfig;
import io.olc.model.PoolConfig.Timeouts;
import io.olc.model.Secret;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads {@code pools}. */
final class PoolsReader {
    private final Names pools;
    private final Names models = new Names("served by a pool", List.of());

    PoolsReader(Declared declared) {
        this.pools = declared.pools();
    }

    List<PoolConfig> read(Value all) {
        List<PoolConfig> result = new ArrayList<>();
        for (Value.Entry entry : all.entries()) {
            String name = pools.declare(entry.key()).orElse("");
            entry.value().read(value -> pool(name, value)).ifPresent(result::add);
        }
        return List.copyOf(result);
    }

    private PoolConfig pool(String name, Value value) {
        Section pool = value.section("endpoints", "models", "api-key", "timeouts", "stream-usage");
        Secret apiKey = pool.get("api-key", Scalars::credential)
                .filter(key -> !key.value().isEmpty())
                .orElse(null);
        return new PoolConfig(
                name,
                pool.require("endpoints", PoolsReader::endpoints).orElse(List.of()),
                pool.list("models", this::model),
                apiKey,
                pool.get("timeouts", PoolsReader::timeouts).orElse(Timeouts.DEFAULT),
                pool.get("stream-usage", Scalars::bool).orElse(true));
    }

    private static List<URI> endpoints(Value all) {
        Set<URI> seen = new HashSet<>();
        return all.nonEmpty().list(value -> {
            URI endpoint = Addresses.endpoint(value);
            if (!seen.add(endpoint)) {
                throw value.fail(value.shown() + " is listed twice");
            }
            return endpoint;
        });
    }

    private String model(Value value) {
        String model = Scalars.nonEmpty(value);
        if (model.contains("*")) {
            throw value.isNot("an exact name; leave models out to learn them from the endpoints");
        }
        models.add(model, value);
        return model;
    }

    private static Timeouts timeouts(Value value) {
        Section timeouts = value.section("first-token", "idle");
        return new Timeouts(
                timeouts.get("first-token", Quantities::duration).orElse(Timeouts.DEFAULT.firstToken()),
                timeouts.get("idle", Quantities::duration).orElse(Timeouts.DEFAULT.idle()));
    }
}
