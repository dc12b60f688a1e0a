package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Skipped;
import io.olc.config.yaml.Value;
import io.olc.model.Priority;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.Unit;
import io.olc.model.settings.Admission;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.RuleConfig;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads {@code rules}, once everything that they can refer to is declared. */
public final class RulesReader {
    private static final int MAX_MESSAGE_CHARS = 1_000;
    private static final Duration MAX_WAIT = Duration.ofMinutes(10);

    private final Declared declared;
    private final PricesReader prices;
    private final boolean hasRedis;
    private final Matchers matchers;
    // A session's refusals go by this name.
    private final Names rules = new Names("a rule", List.of("sessions"));

    public RulesReader(Declared declared, PricesReader prices, boolean hasRedis) {
        this.prices = prices;
        this.hasRedis = hasRedis;
        this.declared = declared;
        this.matchers = new Matchers(declared);
    }

    public RuleConfig rule(Value value) {
        Section rule = value.section(
                "name",
                "match",
                "per",
                "scope",
                "mode",
                "admission",
                "message",
                "priority",
                "max-wait",
                "over-limit",
                "limits");
        Optional<List<String>> per = rule.has("per") ? rule.get("per", this::per) : Optional.of(List.of());
        var limitsReader = new LimitsReader(matchers, new SignalsReader(declared), prices, per.orElse(null));
        List<LimitConfig> limits = rule.get("limits", all -> all.nonEmpty().list(limitsReader::limit))
                .orElse(List.of());
        if (!rule.has("admission") && !rule.has("limits") && !rule.has("priority")) {
            value.report("the rule does nothing; give it limits, admission or a priority");
        }
        boolean allRead = rule.get("limits", all -> all.items().size()).orElse(0) == limits.size();
        if (allRead && limits.stream().allMatch(LimitConfig.Quota.class::isInstance)) {
            rule.forbid("max-wait", "needs a rate or a concurrency to wait for; no call waits for a quota");
        }
        if (allRead
                && limits.stream()
                        .noneMatch(limit -> limit instanceof LimitConfig.Rate && limit.unit() != Unit.SPEND)) {
            rule.forbid(
                    "over-limit", "needs a rate of requests or tokens; it never lifts a quota, spend or concurrency");
        }
        Map<String, TextMatcher> match = rule.get("match", matchers::byTag).orElse(Map.of());
        if (limits.stream().anyMatch(limit -> limit.unit() == Unit.SPEND)) {
            prices.checkCovers(match.get(Tags.MODEL), value);
        }
        return new RuleConfig(
                rule.require("name", rules::declare).flatMap(name -> name).orElse(""),
                match,
                per.orElse(List.of()),
                rule.get(
                                "mode",
                                mode -> Scalars.word(mode, List.of("enforce", "shadow"))
                                        .equals("shadow"))
                        .orElse(false),
                rule.get("admission", this::admission).orElse(null),
                rule.get("message", RulesReader::message).orElse(null),
                rule.get("priority", word -> Scalars.word(word, Priority.class)).orElse(null),
                limits,
                rule.get("scope", scope -> shared(scope, limits)).orElse(hasRedis),
                rule.get("max-wait", RulesReader::maxWait).orElse(Duration.ZERO),
                rule.get(
                                "over-limit",
                                word -> Scalars.word(word, List.of("refuse", "batch"))
                                        .equals("batch"))
                        .orElse(false));
    }

    private static Duration maxWait(Value value) {
        Duration wait = Quantities.duration(value, 0);
        if (wait.compareTo(MAX_WAIT) > 0) {
            throw value.isNot("a wait of at most 10m, after which the official SDKs give up");
        }
        return wait;
    }

    private boolean shared(Value scope, List<LimitConfig> limits) {
        boolean shared = Scalars.word(scope, List.of("cluster", "node")).equals("cluster");
        if (shared && !hasRedis) {
            throw scope.fail("cluster needs a redis section to share the counters through");
        }
        if (shared && limits.stream().anyMatch(limit -> limit.adaptive() != null)) {
            throw scope.fail("cluster cannot share an adaptive limit, which each replica steers and counts by itself;"
                    + " leave scope out, and the rule's other limits stay shared");
        }
        return shared;
    }

    private List<String> per(Value all) {
        Set<String> seen = new HashSet<>();
        List<String> per = all.list(value -> {
            String tag = declared.tags().resolve(value);
            if (!seen.add(tag)) {
                throw value.fail(value.shown() + " is listed twice");
            }
            return tag;
        });
        if (per.size() < all.items().size()) {
            throw new Skipped();
        }
        return per;
    }

    private Admission admission(Value value) {
        if (value.isMapping()) {
            return value.section("deny-when")
                    .require("deny-when", new SignalsReader(declared)::denyWhen)
                    .orElseThrow(Skipped::new);
        }
        return Scalars.word(value, List.of("allow", "deny")).equals("allow")
                ? new Admission.Allow()
                : new Admission.Deny();
    }

    private static String message(Value value) {
        String message = Scalars.nonEmpty(value);
        if (message.length() > MAX_MESSAGE_CHARS) {
            throw value.fail("is longer than " + MAX_MESSAGE_CHARS + " characters");
        }
        return message;
    }
}
