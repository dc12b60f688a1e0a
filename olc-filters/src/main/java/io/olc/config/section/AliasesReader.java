package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.settings.AliasConfig;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads {@code aliases}. */
public final class AliasesReader {
    private static final long MAX_WEIGHT = 1_000_000;

    private final Names models;

    /** @param models what an alias may stand for */
    public AliasesReader(Names models) {
        this.models = models;
    }

    public List<AliasConfig> read(Value all) {
        List<AliasConfig> aliases = new ArrayList<>();
        for (Value.Entry entry : all.entries()) {
            String name = entry.key().read(Scalars::nonEmpty).orElse("");
            entry.value().read(value -> alias(name, value)).ifPresent(aliases::add);
        }
        return List.copyOf(aliases);
    }

    private AliasConfig alias(String name, Value value) {
        if (!value.isMapping()) {
            return new AliasConfig(name, Map.of(model(value), 1L), null);
        }
        Section alias = value.section("split", "fallback");
        String fallback = alias.get("fallback", this::model).orElse(null);
        Map<String, Long> split = alias.require("split", this::split).orElseThrow(Skipped::new);
        if (split.size() == 1 && fallback != null && split.containsKey(fallback)) {
            alias.forbid("fallback", "is the model that it stands in for");
        }
        return new AliasConfig(name, split, fallback);
    }

    private Map<String, Long> split(Value all) {
        if (!all.isMapping()) {
            return Map.of(model(all), 1L);
        }
        Map<String, Long> weights = new LinkedHashMap<>();
        for (Value.Entry entry : all.entries()) {
            weights.put(
                    entry.key().read(this::model).orElse(""),
                    entry.value().read(AliasesReader::weight).orElse(1L));
        }
        if (weights.values().stream().noneMatch(weight -> weight > 0)) {
            throw all.fail("needs a model with a weight above 0");
        }
        return Collections.unmodifiableMap(weights);
    }

    private static long weight(Value value) {
        long weight = Quantities.count(value, 0);
        if (weight > MAX_WEIGHT) {
            throw value.isNot("a weight from 0 to " + MAX_WEIGHT);
        }
        return weight;
    }

    private String model(Value value) {
        return models.resolve(Scalars.nonEmpty(value), value);
    }
}
