package io.olc.limit.redis;

import static io.olc.limit.TestLimits.ask;
import static io.olc.limit.TestLimits.generation;
import static io.olc.limit.TestLimits.quota;
import static io.olc.limit.TestLimits.tokensUsed;
import static io.olc.model.Unit.TOKENS;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.limit.LimitStore;
import io.olc.limit.Permit;
import io.olc.limit.QuotaBoundsContract;
import io.olc.limit.Tokens;
import io.olc.model.ManualClock;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two replicas, neither of which renews a lease unless it makes a call. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RedisQuotaBoundsTest implements QuotaBoundsContract {
    private static final Counter QUOTA = quota(TOKENS, 10_000);
    private static final Demand GENEROUS = generation(100, 1, 50_000, false);

    private final TestRedis redis = TestRedis.standalone();
    private final VirtualTimeStores linkOfA = new VirtualTimeStores(redis.url());
    private final VirtualTimeStores linkOfB = new VirtualTimeStores(redis.url());
    private ManualClock clock;
    private RedisLimitStore a;
    private RedisLimitStore b;

    @BeforeEach
    void startEmpty() {
        redis.commands().flushall();
        clock = new ManualClock(Instant.parse("2027-02-01T00:00:00Z"));
        a = linkOfA.on(clock);
        b = linkOfB.on(clock);
    }

    @AfterAll
    void stopRedis() {
        linkOfA.close();
        linkOfB.close();
        redis.close();
    }

    @Override
    public List<LimitStore> replicas() {
        return List.of(a, b);
    }

    @AfterEach
    @Override
    public void catchUp() {
        VirtualTimeStores.awaitCaughtUp(a);
        VirtualTimeStores.awaitCaughtUp(b);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aSilentReplicasReservationsAndBoundsReturnAndWhatItStreamedStays(int laterDays) {
        ask(a, GENEROUS, QUOTA);
        ask(a, generation(100, 1, -1, true), QUOTA).permit().topUp(700).join();
        clock.advance(Duration.ofMillis(9999));
        assertThat(tokensUsed(b, QUOTA)).isEqualTo(2 * (100 + 1024));
        assertThat(ask(b, GENEROUS, QUOTA).permit()).isNull();

        clock.advance(Duration.ofSeconds(1));
        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 700);
        clock.advance(Duration.ofDays(laterDays).plusSeconds(1));

        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 700);
        ask(b, GENEROUS, QUOTA).permit().refund();
        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 700);
    }

    @Test
    void aReplicaThatWasOnlyCutOffSettlesItsStreamOnce() {
        Permit stream = ask(a, generation(100, 1, -1, true), QUOTA).permit();
        stream.topUp(700).join();
        clock.advance(Duration.ofMinutes(5));
        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 700);

        stream.settle(new Tokens(100, 900));
        catchUp();
        clock.advance(Duration.ofSeconds(1));

        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 900);
        assertThat(redis.commands().keys("*leased*")).isEmpty();
    }

    @Test
    void aClockThatJumpsAheadAndBackChargesARunningStreamOnce() {
        Permit stream = ask(a, generation(100, 1, -1, true), QUOTA).permit();
        stream.topUp(700).join();
        clock.jump(Duration.ofDays(40));
        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 700);
        clock.jump(Duration.ofDays(-40));

        stream.settle(new Tokens(100, 900));
        catchUp();
        clock.advance(Duration.ofSeconds(1));

        assertThat(tokensUsed(b, QUOTA)).isEqualTo(100 + 900);
    }
}
