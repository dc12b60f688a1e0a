package io.olc.rule;

import io.olc.adaptive.AdaptiveAmount;
import io.olc.adaptive.Signals;
import io.olc.admission.LoadGate;
import io.olc.model.Mode;
import io.olc.model.PoolSignal;
import io.olc.model.RuleConfig;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the rules that a call matches. A rule that names exact values is tried only on calls that have one. */
public final class RuleSet {
    private static final Comparator<Rule> FILE_ORDER = Comparator.comparingInt(Rule::position);

    private final List<Rule> unindexed = new ArrayList<>();
    private final Map<String, Map<String, List<Rule>>> byTagAndValue = new HashMap<>();
    private final Map<String, Rule> byName = new HashMap<>();
    private final List<LoadGate> loadGates = new ArrayList<>();
    private final List<RuleLimit> adaptiveLimits = new ArrayList<>();
    private final List<AdaptiveAmount> amounts = new ArrayList<>();
    private final Set<String> scrapedPools = new HashSet<>();
    private final Signals signals;

    /** @param before the rules before a reload: gates and adaptive limits carry on from where they were */
    public RuleSet(List<RuleConfig> configs, Mode mode, ZoneId zone, Signals signals, @Nullable RuleSet before) {
        this.signals = signals;
        for (int i = 0; i < configs.size() && mode != Mode.OFF; i++) {
            RuleConfig config = configs.get(i);
            Rule old = before == null ? null : before.byName.get(config.name());
            Rule rule = new Rule(i, config, config.shadow() || mode == Mode.SHADOW, zone, signals, old);
            byName.put(config.name(), rule);
            index(config, rule);
            noteWhatFollowsLoad(rule);
        }
    }

    private void noteWhatFollowsLoad(Rule rule) {
        if (rule.gate() instanceof LoadGate gate) {
            loadGates.add(gate);
            noteSignal(gate.signal());
        }
        for (RuleLimit limit : rule.limits()) {
            AdaptiveAmount amount = limit.adaptive();
            if (amount != null) {
                adaptiveLimits.add(limit);
                amounts.add(amount);
                noteSignal(amount.config().signal());
            }
        }
    }

    private void noteSignal(PoolSignal signal) {
        if (signal.kind() != PoolSignal.Kind.IN_FLIGHT) {
            scrapedPools.add(signal.pool());
        }
    }

    /** The pools whose backends' metrics some rule reads. */
    public Set<String> scrapedPools() {
        return scrapedPools;
    }

    public List<RuleLimit> adaptiveLimits() {
        return adaptiveLimits;
    }

    /** Lets gates and adaptive limits follow the load between calls. Call it many times a second, from one thread. */
    public void tick(long nowNanos) {
        loadGates.forEach(LoadGate::decides);
        amounts.forEach(amount -> amount.tick(signals, nowNanos));
    }

    /** Files the rule under whichever of its conditions has the fewest rules so far. */
    private void index(RuleConfig config, Rule rule) {
        String bestTag = null;
        Set<String> bestValues = Set.of();
        int fewest = Integer.MAX_VALUE;
        for (Map.Entry<String, TextMatcher> condition : config.match().entrySet()) {
            Set<String> values = new LinkedHashSet<>();
            if (collectExact(condition.getValue(), values)) {
                Map<String, List<Rule>> byValue = byTagAndValue.getOrDefault(condition.getKey(), Map.of());
                int others = values.stream()
                        .mapToInt(
                                value -> byValue.getOrDefault(value, List.of()).size())
                        .sum();
                if (others < fewest) {
                    bestTag = condition.getKey();
                    bestValues = values;
                    fewest = others;
                }
            }
        }
        if (bestTag == null) {
            unindexed.add(rule);
            return;
        }
        Map<String, List<Rule>> byValue = byTagAndValue.computeIfAbsent(bestTag, tag -> new HashMap<>());
        bestValues.forEach(value ->
                byValue.computeIfAbsent(value, absent -> new ArrayList<>()).add(rule));
    }

    /** False if the matcher accepts anything besides the values collected. */
    private static boolean collectExact(TextMatcher matcher, Set<String> values) {
        if (matcher instanceof TextMatcher.Exact exact) {
            values.add(exact.text());
            return true;
        }
        return matcher instanceof TextMatcher.AnyOf any
                && any.options().stream().allMatch(option -> collectExact(option, values));
    }

    public @Nullable Rule named(String name) {
        return byName.get(name);
    }

    /** In the file's order. */
    public List<Rule> matching(Tags tags) {
        List<Rule> matched = new ArrayList<>(4);
        addMatching(unindexed, tags, matched);
        for (Map.Entry<String, Map<String, List<Rule>>> index : byTagAndValue.entrySet()) {
            addMatching(index.getValue().getOrDefault(tags.get(index.getKey()), List.of()), tags, matched);
        }
        matched.sort(FILE_ORDER);
        return matched;
    }

    private static void addMatching(List<Rule> candidates, Tags tags, List<Rule> matched) {
        for (Rule rule : candidates) {
            if (rule.matches(tags)) {
                matched.add(rule);
            }
        }
    }
}
