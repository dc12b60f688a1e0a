package io.olc.app.admin;

import static io.olc.app.admin.AdminException.badRequest;

import io.olc.decision.Snapshot;
import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.Demand;
import io.olc.limit.Limit;
import io.olc.limit.QuotaCalendar;
import io.olc.model.Money;
import io.olc.model.Tags;
import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import io.olc.rule.Rule;
import io.olc.tenant.NamedCallers;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A request to top up one quota counter.
 *
 * @param per a value for each tag that the rule counts by; an empty one names the calls that lack the tag
 * @param unit with {@code period}, picks one of the rule's quotas
 * @param reason for the log
 */
public record Grant(
        @Nullable String rule,
        @Nullable Map<String, String> per,
        @Nullable String unit,
        @Nullable String period,
        @Nullable BigDecimal amount,
        @Nullable String reason) {

    /** @param shared whether the counter is every replica's, and not only that of the one asked */
    public record Result(CounterStatus counter, boolean shared) {}

    /** In the counter's own unit. */
    long checkedAmount(Unit of) {
        BigDecimal least = of.shown(1);
        BigDecimal most = of.shown(LimitConfig.MAX_AMOUNT);
        if (amount == null
                || amount.compareTo(least) < 0
                || amount.compareTo(most) > 0
                || amount.stripTrailingZeros().scale() > least.scale()) {
            throw badRequest(
                    of == Unit.SPEND
                            ? "The amount must be above 0 and at most 1000000, with at most 9 decimals."
                            : "The amount must be a whole number from 1 to 10^15.");
        }
        return of == Unit.SPEND ? Money.billionths(amount) : amount.longValueExact();
    }

    Counter counter(Snapshot snapshot) {
        if (rule == null) {
            throw badRequest("Name the rule.");
        }
        Rule named = snapshot.rules().named(rule);
        if (named == null) {
            throw badRequest("No rule named '" + rule + "' is in force.");
        }
        List<Counter> quotas = new ArrayList<>();
        named.addCounters(values(snapshot, named)::get, Demand.ANY, quotas);
        quotas.removeIf(counter -> counter.limit().kind() != Limit.Kind.QUOTA);
        if (quotas.isEmpty()) {
            throw badRequest("Rule '" + rule + "' has no quota. Only a limit with 'reset' can be topped up.");
        }
        List<Counter> chosen = quotas.stream()
                .filter(counter -> unit == null
                        || unit.equalsIgnoreCase(counter.limit().unit().word()))
                .filter(counter -> period == null || period.equalsIgnoreCase(periodOf(counter)))
                .toList();
        if (chosen.size() != 1) {
            throw badRequest("Pick one quota of rule '" + rule + "' by its unit and period: "
                    + quotas.stream()
                            .map(counter -> counter.limit().unit().word() + " and " + periodOf(counter))
                            .collect(Collectors.joining(", or "))
                    + ".");
        }
        return chosen.get(0);
    }

    private static String periodOf(Counter quota) {
        QuotaCalendar calendar = Objects.requireNonNull(quota.limit().calendar());
        return calendar.word();
    }

    /** Checked, since a slip would top up a counter that no call uses. */
    private Map<String, String> values(Snapshot snapshot, Rule named) {
        Map<String, String> values = new HashMap<>(Objects.requireNonNullElse(per, Map.of()));
        List<String> needed = named.countedBy();
        if (snapshot.tenants().open() && needed.contains(Tags.TENANT)) {
            values.putIfAbsent(Tags.TENANT, Tags.ANONYMOUS);
        }
        if (values.size() != needed.size() || !values.keySet().containsAll(needed) || values.containsValue(null)) {
            throw badRequest("Rule '" + rule + "' "
                    + (needed.isEmpty()
                            ? "has one counter for all its calls. Give no 'per' value."
                            : "counts per " + String.join(" and ", needed)
                                    + ". Give a 'per' value for each, and for no other tag."));
        }
        values.values().removeIf(String::isEmpty);
        if (needed.contains(Tags.TENANT)) {
            try {
                NamedCallers.findExisting(
                        snapshot.config(),
                        snapshot.tenants(),
                        values.getOrDefault(Tags.TENANT, ""),
                        values.get(Tags.KEY));
            } catch (IllegalArgumentException e) {
                throw badRequest(String.valueOf(e.getMessage()));
            }
        }
        for (String tag : needed) {
            if (!named.accepts(tag, values.get(tag))) {
                throw badRequest("Rule '" + rule + "' does not match calls with that " + tag + ".");
            }
        }
        return values;
    }
}
