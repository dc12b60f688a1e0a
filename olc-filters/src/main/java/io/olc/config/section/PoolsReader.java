package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Value;
import io.olc.llm.request.RequestField;
import io.olc.model.Priority;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PoolConfig.Timeouts;
import io.olc.model.settings.QueueConfig;
import io.olc.model.settings.QueueConfig.LatencyTargets;
import io.olc.model.settings.Secret;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads {@code pools}. */
public final class PoolsReader {
    private final Names pools;
    private final Names models;

    public PoolsReader(Declared declared) {
        this.pools = declared.pools();
        this.models = declared.models();
    }

    public List<PoolConfig> read(Value all) {
        List<PoolConfig> result = new ArrayList<>();
        for (Value.Entry entry : all.entries()) {
            String name = pools.declare(entry.key()).orElse("");
            entry.value().read(value -> pool(name, value)).ifPresentOrElse(result::add, models::markIncomplete);
        }
        return List.copyOf(result);
    }

    private PoolConfig pool(String name, Value value) {
        Section pool = value.section(
                "endpoints",
                "models",
                "api-key",
                "timeouts",
                "stream-usage",
                "concurrency",
                "max-wait",
                "targets",
                "kv-tokens",
                "heartbeat",
                "tls",
                "allow-fields",
                "share-cache");
        List<String> served = pool.list("models", this::model);
        if (served.isEmpty()) {
            models.markIncomplete();
        }
        Secret apiKey = pool.get("api-key", Scalars::credential)
                .filter(key -> !key.value().isEmpty())
                .orElse(null);
        List<URI> endpoints = pool.require("endpoints", PoolsReader::endpoints).orElse(List.of());
        return new PoolConfig(
                name,
                endpoints,
                served,
                apiKey,
                pool.get("timeouts", PoolsReader::timeouts).orElse(Timeouts.DEFAULT),
                pool.get("stream-usage", Scalars::bool).orElse(true),
                new QueueConfig(
                        pool.get("concurrency", PoolsReader::concurrency).orElse(QueueConfig.DEFAULT.concurrency()),
                        pool.get("max-wait", PoolsReader::maxWait).orElse(Map.of()),
                        pool.get("targets", PoolsReader::targets).orElse(LatencyTargets.DEFAULT),
                        pool.get("kv-tokens", Quantities::count).orElse(null)),
                pool.get("heartbeat", PoolsReader::heartbeat).orElse(null),
                pool.get("tls", tls -> TlsReader.backend(tls, endpoints)).orElse(BackendTls.DEFAULT),
                Set.copyOf(pool.list("allow-fields", field -> Scalars.word(field, RequestField.guardedKeys()))),
                pool.get("share-cache", Scalars::bool).orElse(false));
    }

    private static QueueConfig.Concurrency concurrency(Value value) {
        if (Scalars.nonEmpty(value).chars().anyMatch(Character::isDigit)) {
            return new QueueConfig.Fixed((int) Math.min(Integer.MAX_VALUE, Quantities.count(value)));
        }
        return Scalars.word(value, List.of("adaptive", "unlimited")).equals("adaptive")
                ? new QueueConfig.Adaptive()
                : new QueueConfig.Unlimited();
    }

    private static Map<Priority, Duration> maxWait(Value value) {
        Section waits = value.section(
                Arrays.stream(Priority.values()).map(Priority::word).toArray(String[]::new));
        Map<Priority, Duration> result = new EnumMap<>(Priority.class);
        for (Priority priority : Priority.values()) {
            waits.get(priority.word(), wait -> Quantities.duration(wait, 0))
                    .ifPresent(wait -> result.put(priority, wait));
        }
        return Map.copyOf(result);
    }

    private static LatencyTargets targets(Value value) {
        Section targets = value.section("first-token", "token-gap");
        return new LatencyTargets(
                targets.get("first-token", Quantities::duration).orElse(LatencyTargets.DEFAULT.firstToken()),
                targets.get("token-gap", Quantities::duration).orElse(LatencyTargets.DEFAULT.tokenGap()));
    }

    private static Duration heartbeat(Value value) {
        String text = Scalars.lowerCase(value);
        if (text.equals("off")) {
            return PoolConfig.NO_HEARTBEAT;
        }
        if (text.matches("on|true|false|no|yes|none|never|0+[a-z]*")) {
            throw value.isNot("off, or a duration from 1ms, such as 15s");
        }
        return Quantities.duration(value);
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
        models.addAgain(model, value);
        return model;
    }

    private static Timeouts timeouts(Value value) {
        Section timeouts = value.section("first-token", "idle");
        return new Timeouts(
                timeouts.get("first-token", Quantities::duration).orElse(Timeouts.DEFAULT.firstToken()),
                timeouts.get("idle", Quantities::duration).orElse(Timeouts.DEFAULT.idle()));
    }
}
