package io.olc.rule;

import io.olc.model.Mode;
import io.olc.model.RuleConfig;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the rules that a call matches. A rule that names exact values is tried only on calls that have one. */
public final class RuleSet {
    private static final Comparator<Rule> FILE_ORDER = Comparator.comparingInt(Rule::position);

    private final List<Rule> unindexed = new ArrayList<>();
    private final Map<String, Map<String, List<Rule>>> byTagAndValue = new HashMap<>();

    public RuleSet(List<RuleConfig> configs, Mode mode, ZoneId zone) {
        for (int i = 0; i < configs.size() && mode != Mode.OFF; i++) {
            RuleConfig config = configs.get(i);
            index(config, new Rule(i, config, config.shadow() || mode == Mode.SHADOW, zone));
        }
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
