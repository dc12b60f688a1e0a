package io.olc.rule;

import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the rules that a call matches without trying them all. Each is filed under its rarest condition. */
final class RuleIndex {
    private static final Comparator<Rule> FILE_ORDER = Comparator.comparingInt(Rule::position);

    /** A pattern with no index key is cheap on a tag whose answers are remembered. It ranks as an index key that four rules share. */
    private static final long REMEMBERED_PATTERN = 4;

    private record Option(Rule.Condition condition, List<IndexKey> indexKeys) {}

    private final List<Rule> unconditional = new ArrayList<>();
    private final List<TagIndex> indexes;

    RuleIndex(List<Rule> rules) {
        Map<String, Map<IndexKey, Integer>> uses = new HashMap<>();
        List<List<Option>> options = new ArrayList<>();
        for (Rule rule : rules) {
            List<Option> ofRule = new ArrayList<>();
            for (Rule.Condition condition : rule.conditions()) {
                Option option = new Option(condition, IndexKey.of(condition.matcher()));
                Map<IndexKey, Integer> ofTag = uses.computeIfAbsent(condition.tag(), tag -> new HashMap<>());
                option.indexKeys.forEach(indexKey -> ofTag.merge(indexKey, 1, Integer::sum));
                ofRule.add(option);
            }
            options.add(ofRule);
        }
        Map<String, TagIndex> byTag = new HashMap<>();
        for (int i = 0; i < rules.size(); i++) {
            Rule rule = rules.get(i);
            options.get(i).stream()
                    .min(Comparator.comparingLong(
                            option -> commonness(option, uses.getOrDefault(option.condition.tag(), Map.of()))))
                    .ifPresentOrElse(
                            rarest -> byTag.computeIfAbsent(rarest.condition.tag(), TagIndex::new)
                                    .file(rule, rarest.condition.matcher(), rarest.indexKeys),
                            () -> unconditional.add(rule));
        }
        indexes = List.copyOf(byTag.values());
    }

    /** What many rules name, such as the usual model, many calls are likely to have. */
    private static long commonness(Option option, Map<IndexKey, Integer> uses) {
        long most = 0;
        for (IndexKey indexKey : option.indexKeys) {
            if (indexKey.kind() == IndexKey.Kind.NONE) {
                if (!TagIndex.remembers(option.condition.tag())) {
                    return Long.MAX_VALUE;
                }
                return option.condition.matcher() instanceof TextMatcher.Not ? Integer.MAX_VALUE : REMEMBERED_PATTERN;
            }
            most = Math.max(most, uses.getOrDefault(indexKey, 0));
        }
        return most;
    }

    /** In the file's order. */
    List<Rule> matching(Tags tags) {
        List<Rule> matched = new ArrayList<>(unconditional.size() + 3);
        matched.addAll(unconditional);
        for (TagIndex index : indexes) {
            String alias = index.tag.equals(Tags.MODEL) ? tags.alias() : null;
            addMatching(index.accepting(tags.get(index.tag)), alias == null ? index.tag : null, tags, matched);
            if (alias != null) {
                addMatching(index.accepting(alias), null, tags, matched);
            }
        }
        matched.sort(FILE_ORDER);
        // A rule is found once for each of its index keys that the value has.
        for (int i = matched.size() - 1; i > 0; i--) {
            if (matched.get(i).equals(matched.get(i - 1))) {
                matched.remove(i);
            }
        }
        return matched;
    }

    /** @param settled the tag whose condition the rules are known to meet */
    private static void addMatching(List<Rule> rules, @Nullable String settled, Tags tags, List<Rule> matched) {
        for (Rule rule : rules) {
            if (rule.matchesBesides(settled, tags)) {
                matched.add(rule);
            }
        }
    }
}
