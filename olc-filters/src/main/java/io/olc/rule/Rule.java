package io.olc.rule;

import io.olc.adaptive.Signals;
import io.olc.admission.Gate;
import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.model.Priority;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.Unit;
import io.olc.model.settings.Admission;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.RuleConfig;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One rule, ready to be asked about calls. It holds no usage, so a reload may replace it freely. */
public final class Rule {
    record Condition(String tag, TextMatcher matcher) {}

    private final String name;
    private final int position;
    private final boolean shadow;
    private final List<Condition> conditions;
    private final @Nullable Gate gate;
    private final @Nullable Priority priority;
    private final PerTags per;
    private final List<RuleLimit> limits;
    private final boolean limitsSpend;
    private final boolean hasQuota;
    private final boolean warns;

    Rule(int position, RuleConfig config, boolean shadow, ZoneId zone, Signals signals, @Nullable Rule before) {
        this.name = config.name();
        this.position = position;
        this.shadow = shadow;
        this.conditions = config.match().entrySet().stream()
                .map(entry -> new Condition(entry.getKey(), entry.getValue()))
                .toList();
        Admission admission = config.admission();
        this.gate = admission == null
                ? null
                : Gate.of(config.name(), admission, config.message(), signals, before == null ? null : before.gate);
        this.priority = config.priority();
        this.per = new PerTags(config.per());
        this.limits = config.limits().stream()
                .map(limit -> new RuleLimit(
                        owner(config, shadow, limit), limit, zone, before == null ? List.of() : before.limits))
                .toList();
        this.limitsSpend = config.limits().stream().anyMatch(limit -> limit.unit() == Unit.SPEND);
        this.hasQuota = config.limits().stream().anyMatch(LimitConfig.Quota.class::isInstance);
        this.warns = config.limits().stream().anyMatch(limit -> limit.warnAt() > 0);
    }

    /** An adaptive limit is never shared, since each replica steers its own amount. */
    private static Limit.Owner owner(RuleConfig rule, boolean shadow, LimitConfig limit) {
        return new Limit.Owner(
                rule.name(),
                shadow,
                rule.message(),
                rule.shared() && limit.adaptive() == null,
                rule.maxWait().toMillis(),
                rule.overLimitAsBatch());
    }

    List<RuleLimit> limits() {
        return limits;
    }

    int position() {
        return position;
    }

    public String name() {
        return name;
    }

    /** The tags whose values name one of its counters. */
    public List<String> countedBy() {
        return per.names();
    }

    /** The tags that its {@code match} names. */
    public List<String> matchedBy() {
        return conditions.stream().map(Condition::tag).toList();
    }

    boolean reads(String tag) {
        return countedBy().contains(tag) || conditions.stream().anyMatch(condition -> condition.tag.equals(tag));
    }

    /** Whether no two tenants can share one of its counters. */
    public boolean countsOneTenant() {
        return countedBy().contains(Tags.TENANT)
                || conditions.stream()
                        .anyMatch(condition -> condition.tag.equals(Tags.TENANT) && isOneValue(condition.matcher));
    }

    private static boolean isOneValue(TextMatcher matcher) {
        return matcher instanceof TextMatcher.Exact
                || (matcher instanceof TextMatcher.AnyOf any
                        && any.options().size() == 1
                        && isOneValue(any.options().get(0)));
    }

    /** Whether a call with this value can match. */
    public boolean accepts(String tag, @Nullable String value) {
        return conditions.stream()
                .allMatch(condition -> !condition.tag.equals(tag) || condition.matcher.matches(value));
    }

    /** The same for a call's model, which may have two names. */
    public boolean acceptsModelOf(Tags tags) {
        return conditions.stream()
                .allMatch(
                        condition -> !condition.tag.equals(Tags.MODEL) || tags.satisfy(Tags.MODEL, condition.matcher));
    }

    public boolean limitsSpend() {
        return limitsSpend;
    }

    public boolean hasQuota() {
        return hasQuota;
    }

    /** Whether one of its quotas has {@code warn-at}. */
    public boolean warns() {
        return warns;
    }

    public boolean shadow() {
        return shadow;
    }

    public @Nullable Gate gate() {
        return gate;
    }

    public @Nullable Priority priority() {
        return priority;
    }

    List<Condition> conditions() {
        return conditions;
    }

    /** Whether the call meets every condition but that on one tag, if one is given. */
    boolean matchesBesides(@Nullable String tag, Tags tags) {
        for (Condition condition : conditions) {
            if (!condition.tag.equals(tag) && !tags.satisfy(condition.tag, condition.matcher)) {
                return false;
            }
        }
        return true;
    }

    /** Adds the counters that a matching call must fit. */
    public void addCounters(Tags tags, Demand demand, List<Counter> counters) {
        if (limits.isEmpty()) {
            return;
        }
        String tenant = per.tenant(tags);
        String values = per.values(tags);
        for (RuleLimit limit : limits) {
            if (demand.counts(limit.configured().unit())) {
                counters.add(new Counter(limit.forCall(() -> per.overrideKey(tags), demand), tenant, values));
            }
        }
    }

    /** Shows its adaptive limits how a call found the counters: they rise only while they hold calls back. */
    public void observe(List<Reading> readings, Demand demand) {
        for (RuleLimit limit : limits) {
            limit.observe(readings, demand);
        }
    }
}
