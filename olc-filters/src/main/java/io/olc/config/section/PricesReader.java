package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.Price;
import io.olc.model.TextMatcher;
import io.olc.model.settings.AliasConfig;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PricesConfig;
import java.util.Collections;
import java.util.Currency;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Reads {@code prices}, and checks the limits on spend against them. */
public final class PricesReader {
    private final boolean given;
    private final List<PoolConfig> pools;
    private final List<AliasConfig> aliases;
    private final Names models;
    private @Nullable Currency currency;
    private @Nullable PricesConfig prices;

    public PricesReader(Section file, Names models, List<PoolConfig> pools, List<AliasConfig> aliases) {
        this.given = file.has("prices");
        this.models = models;
        this.pools = pools;
        this.aliases = aliases;
        this.prices = file.get("prices", this::read).orElse(null);
    }

    public @Nullable PricesConfig prices() {
        return prices;
    }

    private PricesConfig read(Value value) {
        Section section = value.section("currency", "models");
        currency = section.require("currency", PricesReader::currencyOf).orElse(null);
        // The prices are checked even if the currency is wrong.
        Currency in = currency == null ? Currency.getInstance("XXX") : currency;
        Map<String, PricesConfig.Entry> exact = new LinkedHashMap<>();
        Map<String, PricesConfig.Entry> patterns = new LinkedHashMap<>();
        for (Value.Entry entry :
                section.require("models", all -> all.nonEmpty().entries()).orElseThrow(Skipped::new)) {
            // One that cannot be read stands as free, so that its slip makes one error.
            PricesConfig.Entry price = entry.value()
                    .read(it -> entry(it, in))
                    .orElse(new PricesConfig.Entry(Price.FREE, true, true, true));
            entry.key().read(this::model).ifPresent(name -> (name.contains("*") ? patterns : exact).put(name, price));
        }
        Map<TextMatcher, PricesConfig.Entry> globs = new LinkedHashMap<>();
        patterns.entrySet().stream()
                .sorted(Map.Entry.comparingByKey(TextMatcher.Glob.MOST_SPELT_OUT_FIRST))
                .forEachOrdered(glob -> globs.put(TextMatcher.of(glob.getKey()), glob.getValue()));
        return new PricesConfig(
                in.getCurrencyCode(), Collections.unmodifiableMap(exact), Collections.unmodifiableMap(globs));
    }

    private String model(Value key) {
        String name = Scalars.nonEmpty(key);
        if (aliases.stream().anyMatch(alias -> alias.name().equals(name))
                && served().noneMatch(TextMatcher.of(name)::matches)) {
            throw key.fail(key.shown() + " is an alias; a call has the price of the model that serves it");
        }
        if (StringUtils.containsAny(name, "?[]^$|") && served().noneMatch(name::equals)) {
            throw key.isNot("a model or a glob, whose only wildcard is *");
        }
        models.checkLetterCase(name, key);
        return name;
    }

    private static Currency currencyOf(Value value) {
        try {
            return Currency.getInstance(value.text().toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException unknown) {
            throw value.isNot("a currency's ISO 4217 code, such as USD or EUR");
        }
    }

    private static PricesConfig.Entry entry(Value value, Currency currency) {
        Section parts = value.section("input", "cached-input", "output", "audio-minute");
        Function<String, Optional<Long>> part = key -> parts.get(key, it -> Quantities.price(it, currency));
        Optional<Long> input = part.apply("input");
        long cached = part.apply("cached-input").or(() -> input).orElse(0L);
        if (!parts.has("input") && (parts.has("output") || parts.has("cached-input") || !parts.has("audio-minute"))) {
            value.report("needs \"input\", or else \"audio-minute\" alone");
        } else if (input.isPresent() && cached > input.get()) {
            parts.forbid("cached-input", "is more than input");
        }
        var price = new Price(
                input.orElse(0L),
                cached,
                part.apply("output").orElse(0L),
                part.apply("audio-minute").orElse(0L));
        return new PricesConfig.Entry(price, parts.has("input"), parts.has("output"), parts.has("audio-minute"));
    }

    /** For a limit on spend. */
    Currency currency(Value limit) {
        if (currency == null) {
            throw given ? new Skipped() : limit.fail("a limit on spend needs a \"prices\" section");
        }
        return currency;
    }

    /** Reports the models of the file that a rule on spend can match, and would have to refuse. */
    void checkCovers(@Nullable TextMatcher model, Value rule) {
        PricesConfig known = prices;
        if (known == null) {
            return;
        }
        Stream<String> direct = pools.stream()
                .flatMap(pool -> pool.models().stream())
                .filter(name -> model == null || model.matches(name));
        Stream<String> aliased = aliases.stream()
                .flatMap(alias ->
                        behind(alias).filter(name -> model == null || model.matchesEither(alias.name(), name)));
        List<String> unpriced = Stream.concat(direct, aliased)
                .filter(name -> known.of(name) == null)
                .distinct()
                .toList();
        if (!unpriced.isEmpty()) {
            rule.report("the rule limits spend and can match a model with no price: " + String.join(", ", unpriced)
                    + "; add it to prices, or leave it out with match");
        }
    }

    private Stream<String> served() {
        return Stream.concat(
                pools.stream().flatMap(pool -> pool.models().stream()),
                aliases.stream().flatMap(PricesReader::behind));
    }

    private static Stream<String> behind(AliasConfig alias) {
        return Stream.concat(alias.split().keySet().stream(), Stream.ofNullable(alias.fallback()));
    }
}
