package io.olc.rule;

import io.olc.adaptive.AdaptiveAmount;
import io.olc.limit.Demand;
import io.olc.limit.Limit;
import io.olc.limit.Reading;
import io.olc.model.settings.AdaptiveConfig;
import io.olc.model.settings.LimitConfig;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One limit of a rule, with its overrides and, if it is adaptive, the amount that it has been steered to. */
public final class RuleLimit {
    private final LimitConfig config;
    private final ZoneId zone;
    private final Limit usual;
    private final Map<String, Limit> overrides = new HashMap<>();
    private final @Nullable AdaptiveAmount adaptive;

    /** @param before the rule's limits before a reload */
    RuleLimit(Limit.Owner owner, LimitConfig config, ZoneId zone, List<RuleLimit> before) {
        this.config = config;
        this.zone = zone;
        this.usual = Limit.of(owner, config, config.amount(), zone);
        config.overrides().forEach((values, amount) -> overrides.put(values, Limit.of(owner, config, amount, zone)));
        AdaptiveConfig steering = config.adaptive();
        this.adaptive = steering == null ? null : steered(steering, before);
    }

    private AdaptiveAmount steered(AdaptiveConfig steering, List<RuleLimit> before) {
        double scale = 1;
        for (RuleLimit old : before) {
            if (old.adaptive != null && old.usual.name().equals(usual.name())) {
                if (old.config.equals(config)) {
                    return old.adaptive;
                }
                scale = old.adaptive.scale();
            }
        }
        double burstSeconds = (double) usual.capacity() / usual.amount() * usual.everyMillis() / 1000;
        return new AdaptiveAmount(steering, config.amount(), burstSeconds, scale);
    }

    /** As the file gives it. */
    public Limit configured() {
        return usual;
    }

    public @Nullable AdaptiveAmount adaptive() {
        return adaptive;
    }

    /** As it stands now for one call. */
    Limit forCall(Supplier<String> overrideKey, Demand demand) {
        Limit limit = overrides.isEmpty() ? usual : overrides.getOrDefault(overrideKey.get(), usual);
        if (adaptive == null) {
            return limit;
        }
        Limit now = scaled(limit, adaptive.scale());
        long needed = demand.reservation().neededOf(limit.unit());
        if (needed <= now.capacity()) {
            return now;
        }
        // A call that fits the limit at its highest is not too large: it waits for a full bucket.
        Limit highest = scaled(limit, Math.max(1, (double) adaptive.config().max() / config.amount()));
        long capacity = Math.min(needed, highest.capacity());
        return new Limit(
                now.owner(),
                now.name(),
                now.kind(),
                now.unit(),
                now.amount(),
                capacity,
                now.everyMillis(),
                null,
                null,
                0,
                now.currency());
    }

    private Limit scaled(Limit limit, double scale) {
        long amount = Math.max(1, Math.min(LimitConfig.MAX_AMOUNT, Math.round(scale * (double) limit.amount())));
        return Limit.of(limit.owner(), config, amount, zone);
    }

    void observe(List<Reading> readings, Demand demand) {
        if (adaptive == null) {
            return;
        }
        for (Reading reading : readings) {
            Limit limit = reading.limit();
            if (limit.owner().equals(usual.owner()) && limit.name().equals(usual.name())) {
                adaptive.sawCall(!reading.fits()
                        || reading.remaining() < demand.reservation().neededOf(limit.unit()));
            }
        }
    }
}
