package io.olc.limit;

import io.olc.model.Durations;
import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.WindowConfig;
import java.time.ZoneId;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One limit as it stands now. Counters hold only what was spent, so its amounts may change from call to call.
 *
 * @param name kind, unit and period: with the rule, what its counters are stored under
 * @param capacity the most that may be in use at once: a bucket's burst, else the amount
 * @param everyMillis of a rate; else 0
 * @param calendar of a quota; else null
 * @param window of a session; else null
 * @param warnAt of a quota, the share at which to warn; else 0
 * @param currency empty unless it counts spend
 */
public record Limit(
        Owner owner,
        String name,
        Kind kind,
        Unit unit,
        long amount,
        long capacity,
        long everyMillis,
        @Nullable QuotaCalendar calendar,
        @Nullable WindowConfig window,
        double warnAt,
        String currency) {
    public Limit(
            Owner owner,
            String name,
            Kind kind,
            Unit unit,
            long amount,
            long capacity,
            long everyMillis,
            @Nullable QuotaCalendar calendar,
            @Nullable WindowConfig window) {
        this(owner, name, kind, unit, amount, capacity, everyMillis, calendar, window, 0, "");
    }

    public enum Kind {
        RATE(true, true),
        CONCURRENCY(false, false),
        QUOTA(true, true),
        WINDOW(false, true);

        /** Whether its counters are kept in {@code state-dir}, and do not end with the process. */
        public final boolean saved;

        /** Whether the {@code x-ratelimit} headers may show it. */
        final boolean inHeaders;

        Kind(boolean saved, boolean inHeaders) {
            this.saved = saved;
            this.inHeaders = inHeaders;
        }
    }

    /**
     * What a limit takes from its rule.
     *
     * @param shared whether the counters are in Redis, and not in each replica
     */
    public record Owner(
            String rule,
            boolean shadow,
            @Nullable String message,
            boolean shared,
            long maxWaitMillis,
            boolean overLimitAsBatch) {
        public Owner(String rule, boolean shadow, @Nullable String message, boolean shared) {
            this(rule, shadow, message, shared, 0, false);
        }
    }

    /** The configured limit, at the given amount: its own, or an override's. */
    public static Limit of(Owner owner, LimitConfig config, long amount, ZoneId zone) {
        if (config instanceof LimitConfig.Rate rate) {
            long every = rate.every().toMillis();
            long burst = Math.round((double) rate.burst() * amount / rate.amount());
            long capacity = Math.max(1, Math.min(burst, LimitConfig.MAX_AMOUNT));
            String name = "rate:" + rate.unit().word() + ":" + every;
            return new Limit(
                    owner, name, Kind.RATE, rate.unit(), amount, capacity, every, null, null, 0, rate.currency());
        }
        if (config instanceof LimitConfig.Quota quota) {
            QuotaCalendar calendar = new QuotaCalendar(quota.reset(), zone);
            String name = "quota:" + quota.unit().word() + ":" + calendar.word();
            return new Limit(
                    owner,
                    name,
                    Kind.QUOTA,
                    quota.unit(),
                    amount,
                    amount,
                    0,
                    calendar,
                    null,
                    quota.warnAt(),
                    quota.currency());
        }
        if (config instanceof LimitConfig.Concurrency) {
            return new Limit(owner, "concurrency", Kind.CONCURRENCY, Unit.REQUESTS, amount, amount, 0, null, null);
        }
        throw new IllegalArgumentException("No limit is made from " + config);
    }

    /** A session's limits have one name, since they count on the same calls. The one on requests must be asked first. */
    public static Limit ofSession(Owner owner, Unit unit, long amount, WindowConfig window) {
        return new Limit(owner, "session", Kind.WINDOW, unit, amount, amount, window.millis(), null, window);
    }

    public WindowConfig windowConfig() {
        return Objects.requireNonNull(window);
    }

    public boolean shadow() {
        return owner.shadow();
    }

    /** Whether a call that does not fit may wait in line. */
    boolean waits() {
        return owner.maxWaitMillis > 0 && !owner.shadow && (kind == Kind.RATE || kind == Kind.CONCURRENCY);
    }

    /** Whether a call that does not fit may use an idle pool. A rate of spend is a budget. */
    boolean lifts() {
        return owner.overLimitAsBatch && !owner.shadow && kind == Kind.RATE && unit != Unit.SPEND;
    }

    public boolean countsOutput() {
        return unit == Unit.TOKENS || unit == Unit.OUTPUT_TOKENS || unit == Unit.SPEND;
    }

    public double drainPerMilli() {
        return kind == Kind.RATE ? (double) amount / everyMillis : 0;
    }

    /** As refusals say it: "100 tokens every minute". */
    public String describe() {
        String what = quantity(amount);
        return switch (kind) {
            case QUOTA -> what + (calendar != null && calendar.resets() ? " per " + calendar.word() : " in all");
            case CONCURRENCY -> what + " at once";
            case WINDOW -> what + " of a session in any " + Durations.period(everyMillis);
            case RATE ->
                what + " every " + Durations.period(everyMillis)
                        + (capacity == amount ? "" : " (burst " + figure(capacity) + ")");
        };
    }

    /** Such as "100 output tokens" or "12.5 USD". */
    public String quantity(long of) {
        String word = unit.word().replace('-', ' ');
        return unit == Unit.SPEND ? figure(of) : of + " " + (of == 1 ? word.substring(0, word.length() - 1) : word);
    }

    /** Where the unit goes without saying, as money's never does: "100" or "12.5 USD". */
    String figure(long of) {
        return unit == Unit.SPEND ? unit.text(of) + " " + currency : unit.text(of);
    }
}
