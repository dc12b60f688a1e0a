package io.olc.rule;

import io.olc.adaptive.AdaptiveAmount;
import io.olc.adaptive.Signals;
import io.olc.admission.LoadGate;
import io.olc.model.Tags;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolSignal;
import io.olc.model.settings.RuleConfig;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules of one configuration. */
public final class RuleSet {
    private final List<Rule> rules = new ArrayList<>();
    private final RuleIndex index;
    private final Map<String, Rule> byName = new HashMap<>();
    private final List<LoadGate> loadGates = new ArrayList<>();
    private final List<RuleLimit> adaptiveLimits = new ArrayList<>();
    private final List<AdaptiveAmount> amounts = new ArrayList<>();
    private final Set<String> scrapedPools = new HashSet<>();
    private final Signals signals;
    private final boolean dependsOnModel;
    private final boolean admitsByAddress;

    /** @param before the rules before a reload: gates and adaptive limits carry on from where they were */
    public RuleSet(List<RuleConfig> configs, Mode mode, ZoneId zone, Signals signals, @Nullable RuleSet before) {
        this.signals = signals;

        for (int i = 0; i < configs.size() && mode != Mode.OFF; i++) {
            RuleConfig config = configs.get(i);
            Rule old = before == null ? null : before.byName.get(config.name());
            Rule rule = new Rule(i, config, config.shadow() || mode == Mode.SHADOW, zone, signals, old);
            byName.put(config.name(), rule);
            rules.add(rule);
            noteWhatFollowsLoad(rule);
        }
        index = new RuleIndex(rules);
        admitsByAddress = rules.stream().anyMatch(rule -> rule.gate() != null && rule.reads(Tags.IP));
        dependsOnModel = rules.stream().anyMatch(rule -> !rule.shadow() && rule.reads(Tags.MODEL));
    }

    /** Whether an enforced rule matches or counts by the model's name. */
    public boolean dependsOnModel() {
        return dependsOnModel;
    }

    public boolean admitsByAddress() {
        return admitsByAddress;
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

    /** In the file's order. */
    public List<Rule> all() {
        return Collections.unmodifiableList(rules);
    }

    public @Nullable Rule named(String name) {
        return byName.get(name);
    }

    /** In the file's order. */
    public List<Rule> matching(Tags tags) {
        return index.matching(tags);
    }
}
