package io.olc.limit;

import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.Reset;
import io.olc.model.settings.WindowConfig;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/** Short ways to write counters and calls. */
public final class TestLimits {
    public static final Demand REQUEST = Demand.NO_TOKENS;

    private TestLimits() {}

    public static Counter rate(Unit unit, long amount, long everyMillis, long burst) {
        return counter(
                new LimitConfig.Rate(unit, amount, Duration.ofMillis(everyMillis), burst, Map.of(), null, ""),
                ZoneOffset.UTC);
    }

    public static Counter slots(long amount) {
        return counter(new LimitConfig.Concurrency(amount, Map.of(), null), ZoneOffset.UTC);
    }

    public static Counter quota(Unit unit, long amount) {
        return quota(unit, amount, Reset.NEVER, "UTC");
    }

    public static Counter quota(Unit unit, long amount, Reset reset, String zone) {
        return counter(new LimitConfig.Quota(unit, amount, reset, Map.of(), 0, ""), ZoneId.of(zone));
    }

    /** A session's two counters. */
    public static Counter[] session(long messages, long tokens, WindowConfig window) {
        Limit.Owner owner = new Limit.Owner("sessions", false, null, true);
        return new Counter[] {
            new Counter(Limit.ofSession(owner, Unit.REQUESTS, messages, window), "team", "chat"),
            new Counter(Limit.ofSession(owner, Unit.TOKENS, tokens, window), "team", "chat")
        };
    }

    public static Counter shadow(Counter counter) {
        Limit it = counter.limit();
        Limit.Owner owner = new Limit.Owner("trial", true, null, false);
        return new Counter(
                new Limit(
                        owner,
                        it.name(),
                        it.kind(),
                        it.unit(),
                        it.amount(),
                        it.capacity(),
                        it.everyMillis(),
                        it.calendar(),
                        null),
                "",
                "");
    }

    public static Counter per(Counter counter, String tenant, Object value) {
        return new Counter(counter.limit(), tenant, value.toString());
    }

    private static Counter counter(LimitConfig config, ZoneId zone) {
        return new Counter(
                Limit.of(new Limit.Owner("teams", false, null, false), config, config.amount(), zone), "", "");
    }

    /** Of a tenant whose answers usually have 1,024 tokens, to a model whose context length is not known. */
    public static Demand generation(long input, long choices, long cap, boolean stream) {
        return Demand.ofGeneration(input, choices, cap, stream, 1024, 0);
    }

    public static LimitResult ask(LimitStore store, Demand demand, Counter... counters) {
        return LimitResult.of(
                store.take(List.of(counters), demand.reservation()).join(), demand);
    }

    /** Reads a counter with a call too large to take from it. Not for limits on requests. */
    public static long tokensUsed(LimitStore store, Counter counter) {
        return ask(store, Demand.ofInput(counter.limit().capacity() + 1), counter)
                .readings()
                .get(0)
                .usedWhole();
    }

    public static void spend(LimitStore store, Counter counter, long tokens) {
        ask(store, Demand.ofInput(1), counter).permit().settle(new Tokens(tokens, 0));
    }
}
