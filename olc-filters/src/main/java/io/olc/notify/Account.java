package io.olc.notify;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.Limit;
import io.olc.model.Tags;
import io.olc.rule.Rule;
import io.olc.rule.RuleSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The counters of one rule for one combination of its {@code per} values. It outlasts a reload, which a counter does not.
 *
 * @param per without the tags that the calls lack
 */
record Account(String rule, Map<String, String> per) {
    private static final int MAX_VALUE_CHARS = 1024;

    static Account of(Rule rule, Tags tags) {
        Map<String, String> per = new HashMap<>(2);
        for (String tag : rule.countedBy()) {
            per.computeIfAbsent(tag, tags::get);
        }
        return new Account(rule.name(), per);
    }

    /** Empty if the rule counts across tenants. */
    String tenant() {
        return per.getOrDefault(Tags.TENANT, "");
    }

    /** Whether callers can make up more such accounts. */
    boolean finerThanTenant() {
        return per.size() > (per.containsKey(Tags.TENANT) ? 1 : 0);
    }

    /** Whether a caller has made it too large to keep, with a value that no name has. */
    boolean oversized() {
        return per.values().stream().anyMatch(value -> value.length() > MAX_VALUE_CHARS);
    }

    /** Those that are enforced now. */
    List<Counter> quotas(RuleSet rules) {
        Rule named = rules.named(rule);
        List<Counter> counters = new ArrayList<>();
        if (named != null && !named.shadow()) {
            named.addCounters(per::get, Demand.ANY, counters);
        }
        counters.removeIf(counter -> counter.limit().kind() != Limit.Kind.QUOTA);
        return counters;
    }
}
