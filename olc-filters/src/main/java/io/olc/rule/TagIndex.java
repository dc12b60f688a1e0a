package io.olc.rule;

import io.olc.model.Cidr;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** The rules that are filed under their condition on one tag. Finds those whose condition a value meets. */
final class TagIndex {
    /** These have few values, so each value's answer is worked out once, whatever the conditions cost. */
    private static final Set<String> REMEMBERED_TAGS = Set.of(Tags.TENANT, Tags.KEY, Tags.MODEL, Tags.PATH);

    static final int MAX_REMEMBERED = 16_384;
    private static final int MAX_REMEMBERED_CHARS = 128;

    private record Filed(Rule rule, TextMatcher condition) {}

    /** A trie's node. */
    private static final class Node {
        char[] letters = {};
        Node[] children = {};
        final List<Filed> filed = new ArrayList<>(0);

        List<Filed> at(String text) {
            Node node = this;
            for (int i = 0; i < text.length(); i++) {
                Node child = node.child(text.charAt(i));
                node = child == null ? node.grow(text.charAt(i)) : child;
            }
            return node.filed;
        }

        @Nullable
        Node child(char letter) {
            int at = ArrayUtils.indexOf(letters, letter);
            return at < 0 ? null : children[at];
        }

        private Node grow(char letter) {
            Node child = new Node();
            letters = ArrayUtils.add(letters, letter);
            children = ArrayUtils.add(children, child);
            return child;
        }
    }

    final String tag;
    private final Map<String, List<Rule>> byWhole = new HashMap<>();
    private final Node byStart = new Node();
    private final Node byEnd = new Node();
    private final Node byNetwork = new Node();
    private final List<Filed> withoutIndexKey = new ArrayList<>();
    private final @Nullable Map<String, List<Rule>> remembered;
    private boolean hasPatterns;

    TagIndex(String tag) {
        this.tag = tag;
        this.remembered = remembers(tag) ? new ConcurrentHashMap<>() : null;
    }

    static boolean remembers(String tag) {
        return REMEMBERED_TAGS.contains(tag);
    }

    void file(Rule rule, TextMatcher condition, List<IndexKey> indexKeys) {
        Filed filed = new Filed(rule, condition);
        for (IndexKey indexKey : Set.copyOf(indexKeys)) {
            hasPatterns |= indexKey.kind() != IndexKey.Kind.WHOLE;
            switch (indexKey.kind()) {
                case WHOLE ->
                    byWhole.computeIfAbsent(indexKey.text(), absent -> new ArrayList<>(1))
                            .add(rule);
                case START -> byStart.at(indexKey.text()).add(filed);
                case END -> byEnd.at(indexKey.text()).add(filed);
                case NETWORK -> byNetwork.at(indexKey.text()).add(filed);
                case NONE -> withoutIndexKey.add(filed);
            }
        }
    }

    /** In no order. A rule may be there once for each of its index keys. */
    List<Rule> accepting(@Nullable String value) {
        if (!hasPatterns) {
            return byWhole.getOrDefault(value, List.of());
        }
        if (remembered == null || value == null || value.length() > MAX_REMEMBERED_CHARS) {
            return search(value);
        }
        List<Rule> found = remembered.get(value);
        if (found == null) {
            // Callers can make up models and paths without end.
            if (remembered.size() >= MAX_REMEMBERED) {
                remembered.clear();
            }
            found = List.copyOf(search(value));
            remembered.put(value, found);
        }
        return found;
    }

    private List<Rule> search(@Nullable String value) {
        List<Rule> found = new ArrayList<>();
        addAccepting(withoutIndexKey, value, found);
        if (value != null) {
            found.addAll(byWhole.getOrDefault(value, List.of()));
            walk(byStart, value, false, value, found);
            walk(byEnd, value, true, value, found);
            if (byNetwork.letters.length > 0) {
                walk(byNetwork, Cidr.hexOf(value), false, value, found);
            }
        }
        return found;
    }

    private static void walk(Node root, String text, boolean backwards, String value, List<Rule> found) {
        Node node = root;
        for (int i = 0; i < text.length(); i++) {
            node = node.child(text.charAt(backwards ? text.length() - 1 - i : i));
            if (node == null) {
                return;
            }
            addAccepting(node.filed, value, found);
        }
    }

    private static void addAccepting(List<Filed> candidates, @Nullable String value, List<Rule> found) {
        for (Filed filed : candidates) {
            if (filed.condition.matches(value)) {
                found.add(filed.rule);
            }
        }
    }
}
