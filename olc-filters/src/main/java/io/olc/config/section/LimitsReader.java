package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.Tags;
import io.olc.model.Unit;
import io.olc.model.settings.AdaptiveConfig;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.Reset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Currency;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the {@code limits} of one rule. */
final class LimitsReader {
    private static final String CONCURRENCY = "concurrency";
    private static final List<String> UNITS =
            Arrays.stream(Unit.values()).map(Unit::word).toList();
    private static final List<String> AMOUNTS =
            Stream.concat(UNITS.stream(), Stream.of(CONCURRENCY)).toList();
    private static final String[] KEYS = Stream.concat(
                    AMOUNTS.stream(), Stream.of("every", "burst", "reset", "warn-at", "overrides", "adaptive"))
            .toArray(String[]::new);
    private static final Set<String> SLASH_FREE_TAGS =
            Set.of(Tags.TENANT, Tags.KEY, Tags.ROUTE, Tags.METHOD, Tags.IP, Tags.STREAM);

    private final Matchers matchers;
    private final SignalsReader signals;
    private final PricesReader prices;
    private final @Nullable List<String> per;
    private final Map<String, Integer> lineOfCounter = new HashMap<>();

    /** {@code per} is null if it could not be read. */
    LimitsReader(Matchers matchers, SignalsReader signals, PricesReader prices, @Nullable List<String> per) {
        this.prices = prices;
        this.matchers = matchers;
        this.signals = signals;
        this.per = per;
    }

    LimitConfig limit(Value value) {
        Section limit = value.section(KEYS);
        Optional<String> counted = limit.oneOf(AMOUNTS);
        Currency currency = counted.equals(Optional.of(Unit.SPEND.word())) ? prices.currency(value) : null;
        Function<Value, Long> amounts = currency == null ? Quantities::count : it -> Quantities.budget(it, currency);
        long amount = counted.flatMap(key -> limit.get(key, amounts)).orElse(1L);
        Optional<Duration> every = limit.get("every", Quantities::duration);
        Optional<Reset> reset = limit.get("reset", word -> Scalars.word(word, Reset.class));
        long burst = limit.get("burst", amounts).orElse(amount);
        Map<String, Long> overrides =
                limit.get("overrides", all -> overrides(all, amounts)).orElse(Map.of());

        AdaptiveConfig adaptive =
                limit.get("adaptive", law -> signals.adaptive(law, amount)).orElse(null);
        String word = counted.orElseThrow(Skipped::new);
        if (word.equals(CONCURRENCY)) {
            List.of("every", "burst", "reset", "warn-at")
                    .forEach(key -> limit.forbid(key, "does not apply to concurrency"));
            claimCounter(word, value);
            return new LimitConfig.Concurrency(amount, overrides, adaptive);
        }
        Unit unit = Arrays.stream(Unit.values())
                .filter(each -> each.word().equals(word))
                .findAny()
                .orElseThrow();
        String code = currency == null ? "" : currency.getCurrencyCode();
        if (limit.oneOf(List.of("every", "reset")).orElseThrow(Skipped::new).equals("every")) {
            limit.forbid("warn-at", "applies to a quota (reset), not to a rate (every)");
            if (currency != null) {
                limit.forbid("adaptive", "does not apply to spend");
            }
            Duration period = every.orElseThrow(Skipped::new);
            claimCounter(word + " every " + period, value);
            return new LimitConfig.Rate(unit, amount, period, burst, overrides, adaptive, code);
        }
        limit.forbid("burst", "applies to a rate (every), not to a quota (reset)");
        limit.forbid("adaptive", "applies to a rate or a concurrency, not to a quota");
        Reset period = reset.orElseThrow(Skipped::new);
        claimCounter(word + " reset " + period, value);
        return new LimitConfig.Quota(
                unit,
                amount,
                period,
                overrides,
                limit.get("warn-at", Quantities::share).orElse(0.0),
                code);
    }

    private void claimCounter(String counter, Value where) {
        Integer first = lineOfCounter.putIfAbsent(counter, where.line());
        if (first != null) {
            where.report("the rule already has a limit of this kind, unit and period, on line " + first);
        }
    }

    private Map<String, Long> overrides(Value all, Function<Value, Long> amounts) {
        List<String> tags = Optional.ofNullable(per).orElseThrow(Skipped::new);
        if (tags.isEmpty()) {
            throw all.fail("needs \"per\" on the rule, to say which tag's values these are");
        }
        Map<String, Long> overrides = new LinkedHashMap<>();
        // People put the key itself where its id belongs.
        for (Value.Entry entry : (tags.contains(Tags.KEY) ? all.asSecret() : all).entries()) {
            Optional<String> values = entry.key().read(key -> perValues(tags, key));
            Optional<Long> amount = entry.value().read(amounts);
            if (values.isPresent() && amount.isPresent() && overrides.put(values.get(), amount.get()) != null) {
                entry.key().report(entry.key().shown() + " is listed twice");
            }
        }
        return Collections.unmodifiableMap(overrides);
    }

    /** Models, paths and declared tags may hold slashes, so parts are told apart from both ends up to such a tag. */
    private String perValues(List<String> tags, Value key) {
        String text = Scalars.nonEmpty(key);
        if (text.contains("*")) {
            throw key.isNot("an exact value; for a pattern, write another rule");
        }

        List<String> parts = new ArrayList<>(List.of(text.split("/", -1)));
        int extra = parts.size() - tags.size();
        if (extra < 0 || (extra > 0 && SLASH_FREE_TAGS.containsAll(tags))) {
            throw key.isNot("of the form " + String.join("/", tags));
        }
        List<String> slashed =
                tags.stream().filter(tag -> !SLASH_FREE_TAGS.contains(tag)).toList();
        if (slashed.size() == 1) {
            int at = tags.indexOf(slashed.get(0));
            List<String> pieces = parts.subList(at, at + extra + 1);
            String whole = String.join("/", pieces);
            pieces.clear();
            parts.add(at, whole);
        }
        for (int i = 0; i < tags.size(); i++) {
            boolean fromStart = slashed.size() == 1 || SLASH_FREE_TAGS.containsAll(tags.subList(0, i + 1));
            if (fromStart || SLASH_FREE_TAGS.containsAll(tags.subList(i, tags.size()))) {
                int at = fromStart ? i : i + extra;
                parts.set(at, matchers.exact(tags.get(i), parts.get(at).strip(), key));
            }
        }
        return String.join("/", parts);
    }
}
