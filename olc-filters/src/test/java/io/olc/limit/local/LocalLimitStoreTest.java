package io.olc.limit.local;

import static io.olc.limit.TestLimits.REQUEST;
import static io.olc.limit.TestLimits.ask;
import static io.olc.limit.TestLimits.per;
import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.rate;
import static io.olc.limit.TestLimits.slots;
import static io.olc.limit.TestLimits.spend;
import static io.olc.limit.TestLimits.tokensUsed;
import static io.olc.model.Unit.TOKENS;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.Counter;
import io.olc.limit.LimitStore;
import io.olc.limit.LimitStoreContract;
import io.olc.limit.Permit;
import io.olc.limit.Tokens;
import io.olc.model.ManualClock;
import io.olc.model.settings.Reset;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LocalLimitStoreTest extends LimitStoreContract {
    private ManualClock clock;
    private LocalLimitStore local;

    @Override
    protected LimitStore newStore(Instant now) {
        clock = new ManualClock(now);
        local = new LocalLimitStore(clock, 1500);
        return local;
    }

    /** Sweeps too, so that the whole contract shows that sweeping changes no decision. */
    @Override
    protected void advance(Duration by) {
        clock.advance(by);
        local.sweep();
    }

    @Test
    void valuesPastTheCapShareACounterInTheirOwnTenant() {
        Counter quota = quota(TOKENS, 10_000);
        for (int user = 0; user < 2000; user++) {
            spend(local, per(quota, "flood", user), 1);
        }
        assertThat(local.counters()).isEqualTo(1501);
        assertThat(local.overflows()).isEqualTo(500);
        assertThat(tokensUsed(local, per(quota, "flood", "new"))).isEqualTo(500);
        assertThat(tokensUsed(local, per(quota, "flood", 7))).isEqualTo(1);
        spend(local, per(quota, "quiet", "a"), 5);
        assertThat(tokensUsed(local, per(quota, "quiet", "b"))).isZero();
    }

    @Test
    void aValueThatSpentFromASharedQuotaGetsNoFreshOneInThatPeriod() {
        Counter quota = quota(TOKENS, 10, Reset.DAY, "UTC");
        for (int user = 0; user < 1000; user++) {
            spend(local, per(quota, "flood", user), 1);
            spend(local, per(rate(TOKENS, 1, 1000, 1), "flood", user), 1);
        }
        spend(local, per(quota, "flood", "late"), 10);
        advance(Duration.ofSeconds(5));
        assertThat(tokensUsed(local, per(quota, "flood", "late"))).isEqualTo(10);
        assertThat(tokensUsed(local, per(quota, "flood", "new"))).isZero();
        advance(Duration.ofMinutes(1));
        assertThat(tokensUsed(local, per(quota, "flood", "late"))).isZero();
    }

    @Test
    void theSweepDropsWhatIsOverButNeitherDebtNorARunningCall() {
        Counter bucket = rate(TOKENS, 1, 1000, 1);
        spend(local, per(bucket, "", "light"), 1);
        spend(local, per(bucket, "", "debtor"), 10_000);
        spend(local, quota(TOKENS, 5, Reset.DAY, "UTC"), 5);
        Permit running = ask(local, REQUEST, slots(1)).permit();
        advance(Duration.ofHours(1));
        assertThat(local.counters()).isEqualTo(2);
        assertThat(tokensUsed(local, per(bucket, "", "debtor"))).isEqualTo(6400);
        running.settle(Tokens.NONE);
        advance(Duration.ofHours(2));
        assertThat(local.counters()).isZero();
    }

    @Test
    void aSweepPassesOverLastingCountersUntilTheyAreDue() {
        Counter bucket = rate(TOKENS, 1, 1000, 1000);
        for (int seconds = 1; seconds <= 1000; seconds++) {
            spend(local, per(bucket, "", seconds), seconds);
        }
        for (int elapsed = 50; elapsed <= 1000; elapsed += 50) {
            advance(Duration.ofSeconds(50));
            assertThat(local.counters()).isBetween(1000 - elapsed, 1001 - elapsed);
        }
    }

    @Test
    void droppingOneOfARulesCountersKeepsItsOthers() {
        Random random = new Random(11);
        List<Counter> limits =
                List.of(rate(TOKENS, 1, 1000, 100), rate(TOKENS, 2, 2000, 100), rate(TOKENS, 3, 3000, 100));
        Map<Counter, Long> left = new HashMap<>();
        for (int step = 0; step < 300; step++) {
            Counter counter = per(limits.get(random.nextInt(limits.size())), "t", random.nextInt(2));
            long tokens = 1L + random.nextInt(8);
            spend(local, counter, tokens);
            left.merge(counter, tokens, Long::sum);
            advance(Duration.ofSeconds(1));
            left.replaceAll((same, used) -> used - 1);
            left.values().removeIf(used -> used == 0);
            assertThat(local.counters()).isEqualTo(left.size());
            left.forEach((each, used) -> assertThat(tokensUsed(local, each)).isEqualTo(used));
        }
    }

    @Test
    void aClockSteppedFarBackDoesNotStopTheSweep() {
        spend(local, rate(TOKENS, 1, 1000, 100), 100);
        advance(Duration.ofSeconds(1));
        advance(Duration.ofDays(-365));
        advance(Duration.ofSeconds(100));
        assertThat(local.counters()).isZero();
    }

    @Test
    void aClockSteppedBackGrantsNothing() {
        Counter bucket = rate(TOKENS, 10, 1000, 10);
        Counter quota = quota(TOKENS, 5, Reset.DAY, "UTC");
        spend(local, quota, 5);
        advance(Duration.ofSeconds(70));
        spend(local, bucket, 10);
        advance(Duration.ofSeconds(-20));
        assertThat(tokensUsed(local, bucket)).isEqualTo(10);
        assertThat(tokensUsed(local, quota)).isEqualTo(5);
    }
}
