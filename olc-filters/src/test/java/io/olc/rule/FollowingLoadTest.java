package io.olc.rule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.Limit;
import io.olc.limit.LimitResult;
import io.olc.limit.LimitStore;
import io.olc.limit.local.LocalLimitStore;
import io.olc.model.ErrorCode;
import io.olc.model.ManualClock;
import io.olc.model.Unit;
import io.olc.model.settings.AdaptiveConfig;
import io.olc.model.settings.Admission;
import io.olc.model.settings.LimitConfig;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolSignal;
import io.olc.model.settings.RuleConfig;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Rules and real counters in virtual time, before a backend on which each call holds some cache for four seconds. */
class FollowingLoadTest {
    private static final PoolSignal KV = new PoolSignal("p", PoolSignal.Kind.KV_USAGE);
    private static final int TICKS_PER_SECOND = 20;
    private static final Demand CALL = Demand.ofInput(100);

    private record Running(long endsAtMillis, Runnable end) {}

    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final LimitStore store = new LocalLimitStore(clock);
    private final Deque<Running> running = new ArrayDeque<>();
    private double callsThatFillTheCache = 100;
    private DoubleSupplier signal = () -> running.size() / callsThatFillTheCache;
    private RuleSet rules;

    private static AdaptiveConfig upTo(long max) {
        return new AdaptiveConfig(KV, 0.8, max / 100, max, null, null, null);
    }

    private static LimitConfig rate(Unit unit, long amount, int seconds, long max) {
        return new LimitConfig.Rate(
                unit, amount, Duration.ofSeconds(seconds), amount, Map.of("big", 2 * amount), upTo(max), "");
    }

    private void load(Admission admission, LimitConfig... limits) {
        RuleConfig rule = new RuleConfig(
                "r",
                Map.of(),
                List.of("tenant"),
                false,
                admission,
                null,
                null,
                List.of(limits),
                true,
                Duration.ZERO,
                false);
        rules = new RuleSet(List.of(rule), Mode.ENFORCE, ZoneOffset.UTC, any -> signal.getAsDouble(), rules);
    }

    @Test
    void anAdaptiveLimitStaysInEachReplicaThoughItsRuleIsShared() {
        load(
                null,
                rate(Unit.REQUESTS, 10, 1, 10),
                new LimitConfig.Rate(Unit.TOKENS, 10, Duration.ofSeconds(1), 10, Map.of(), null, ""));
        assertThat(counters("a", CALL))
                .extracting(counter -> counter.limit().owner().shared())
                .containsExactly(false, true);
    }

    private Rule rule() {
        return rules.matching(tag -> null).get(0);
    }

    private List<Counter> counters(String tenant, Demand demand) {
        List<Counter> counters = new ArrayList<>();
        rule().addCounters(tag -> tenant, demand, counters);
        return counters;
    }

    private long amount() {
        return counters("a", CALL).get(0).limit().amount();
    }

    private LimitResult call(Demand demand) {
        LimitStore.Result result =
                store.take(counters("a", demand), demand.reservation()).join();
        rule().observe(result.readings(), demand);
        LimitResult decision = LimitResult.of(result, demand);
        if (decision.permit() != null) {
            running.add(new Running(
                    clock.epochMillis() + 4000, () -> decision.permit().settle(demand.reservation())));
        }
        return decision;
    }

    /** Returns what the signal was meanwhile. */
    private DoubleSummaryStatistics run(int seconds, int callsPerTick) {
        DoubleSummaryStatistics seen = new DoubleSummaryStatistics();
        for (int tick = 0; tick < seconds * TICKS_PER_SECOND; tick++) {
            clock.advance(Duration.ofMillis(1000 / TICKS_PER_SECOND));
            while (!running.isEmpty() && running.peek().endsAtMillis <= clock.epochMillis()) {
                running.remove().end.run();
            }
            for (int i = 0; i < callsPerTick; i++) {
                call(CALL);
            }
            rules.tick(clock.nanos());
            seen.accept(signal.getAsDouble());
        }
        return seen;
    }

    static Stream<Arguments> limits() {
        return Stream.of(
                Arguments.of(rate(Unit.REQUESTS, 100, 1, 100), 60),
                Arguments.of(rate(Unit.TOKENS, 600_000, 60, 600_000), 300),
                Arguments.of(new LimitConfig.Concurrency(400, Map.of(), upTo(400)), 60));
    }

    @ParameterizedTest
    @MethodSource("limits")
    void theSignalSettlesAtItsTargetAndAgainWhenCapacityChanges(LimitConfig limit, int secondsToSettle) {
        load(null, limit);
        for (double capacity : new double[] {100, 50, 200}) {
            callsThatFillTheCache = capacity;
            run(secondsToSettle, 5);
            DoubleSummaryStatistics settled = run(60, 5);
            assertThat(settled.getAverage()).isCloseTo(0.8, withinPercentage(5));
            assertThat(List.of(settled.getMin(), settled.getMax())).allMatch(level -> Math.abs(level - 0.8) < 0.15);
        }
    }

    @Test
    void theAmountRisesOnlyWhileItHoldsCallsBack() {
        signal = () -> 0.1;
        load(null, rate(Unit.REQUESTS, 50, 1, 200));
        run(60, 1);
        assertThat(amount()).isEqualTo(50);
        run(60, 20);
        assertThat(amount()).isEqualTo(200);
    }

    @Test
    void anUnknownSignalLeadsBackToTheConfiguredAmount() {
        signal = () -> 1;
        load(null, rate(Unit.REQUESTS, 50, 1, 200));
        run(200, 5);
        assertThat(amount()).isEqualTo(2);
        signal = () -> Double.NaN;
        run(5, 5);
        assertThat(amount()).isBetween(3L, 25L);
        run(60, 5);
        assertThat(amount()).isEqualTo(50);
    }

    @Test
    void overridesAndBurstsScaleAlongAndOutliveAReload() {
        signal = () -> 1;
        load(null, rate(Unit.TOKENS, 100_000, 1, 100_000));
        run(300, 0);
        load(null, rate(Unit.TOKENS, 100_000, 1, 100_000));
        assertThat(counters("big", CALL).get(0).limit())
                .extracting(Limit::amount, Limit::capacity)
                .containsOnly(2000L);
        load(null, rate(Unit.TOKENS, 300_000, 1, 200_000));
        assertThat(amount()).isEqualTo(3000);
    }

    @Test
    void aLoweredAmountDelaysALargeCallButDoesNotRuleItOut() {
        signal = () -> 1;
        load(null, rate(Unit.TOKENS, 100_000, 1, 100_000));
        run(300, 0);
        call(CALL);
        Demand large = Demand.ofInput(50_000);
        var refusal = call(large).refusal();
        assertThat(refusal.code()).isEqualTo(ErrorCode.RATE_LIMIT_EXCEEDED);
        clock.advance(Duration.ofMillis(refusal.retryAfterMillis()));
        assertThat(call(large).refusal()).isNull();
        assertThat(call(Demand.ofInput(100_001)).refusal().code()).isEqualTo(ErrorCode.REQUEST_TOO_LARGE);
    }

    private boolean deniesAt(double level) {
        signal = () -> level;
        return rule().gate().decides();
    }

    @Test
    void aGateStaysShutUntilTheSignalIsWellBelowItsLevelOrUnknown() {
        load(new Admission.DenyWhen(KV, 0.5));
        assertThat(Stream.of(0.5, 0.51, 0.45, 0.4, 0.45, 0.9, Double.NaN, 0.45, 0.9)
                        .map(this::deniesAt))
                .containsExactly(false, true, true, false, false, true, false, false, true);

        signal = () -> 0.45;
        load(new Admission.DenyWhen(KV, 0.5));
        assertThat(deniesAt(0.45)).as("after a reload").isTrue();
        signal = () -> 0;
        run(1, 0);
        assertThat(deniesAt(0.45)).as("after a lull with no calls").isFalse();
    }
}
