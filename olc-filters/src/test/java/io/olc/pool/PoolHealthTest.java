package io.olc.pool;

import static io.olc.pool.Endpoint.Result.FAILED;
import static io.olc.pool.Endpoint.Result.SERVED;
import static io.olc.pool.Endpoint.Result.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.adaptive.BackendLoad;
import io.olc.model.ManualClock;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.PoolSignal;
import io.olc.model.settings.QueueConfig;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class PoolHealthTest {
    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final Pool pool = poolOfThree();
    private final Endpoint first = pool.endpoints().get(0);

    private Pool poolOfThree() {
        List<URI> urls = Stream.of(1, 2, 3)
                .map(port -> URI.create("http://127.0.0.1:" + port))
                .toList();
        var config = new PoolConfig(
                "p",
                urls,
                List.of(),
                null,
                PoolConfig.Timeouts.DEFAULT,
                true,
                QueueConfig.DEFAULT,
                null,
                BackendTls.DEFAULT,
                Set.of(),
                false);
        return Pools.NONE
                .reconfigure(List.of(config), Mode.ENFORCE, new Discovery(name -> Mono.empty()), clock)
                .named("p");
    }

    private void fail(Endpoint endpoint, int times) {
        for (int i = 0; i < times; i++) {
            pool.report(endpoint, FAILED);
        }
    }

    private boolean healthyAfterPassingCheckIn(int seconds) {
        clock.advance(Duration.ofSeconds(seconds));
        pool.judge(first, health -> health.checkPassed(clock.nanos()));
        return first.healthy();
    }

    @Test
    void fiveFailuresInARowEjectForFiveSeconds() {
        fail(first, 4);
        pool.report(first, SERVED);
        fail(first, 4);
        assertThat(first.healthy()).isTrue();
        fail(first, 1);
        assertThat(healthyAfterPassingCheckIn(4)).isFalse();
        assertThat(healthyAfterPassingCheckIn(1)).isTrue();
    }

    @Test
    void callsThatFailEverywhereEjectNothing() {
        for (int round = 0; round < 20; round++) {
            pool.endpoints().forEach(endpoint -> fail(endpoint, 1));
        }
        assertThat(pool.endpoints()).allMatch(Endpoint::healthy);
    }

    @Test
    void callsThatFailWhereverTheyGoNextLeaveHalfOfThePool() {
        pool.endpoints().forEach(endpoint -> fail(endpoint, 20));
        assertThat(pool.endpoints()).extracting(Endpoint::healthy).containsExactly(false, true, true);
    }

    @Test
    void aServedCallRestoresAnEndpointOnlyWhenThePoolIsDown() {
        pool.report(first, UNREACHABLE);
        pool.report(first, SERVED);
        assertThat(first.healthy()).isFalse();
        pool.endpoints().forEach(endpoint -> pool.report(endpoint, UNREACHABLE));
        assertThat(pool.isDown()).isTrue();
        pool.report(first, SERVED);
        assertThat(pool.isDown()).isFalse();
    }

    @Test
    void slowChecksEjectOnlyAnEndpointThatServesNothingEither() {
        for (int second = 0; second < 100; second++) {
            clock.advance(Duration.ofSeconds(1));
            for (Endpoint endpoint : pool.endpoints().subList(0, 2)) {
                pool.judge(endpoint, health -> health.checkTimedOut(clock.nanos()));
            }
            if (second % 20 == 0) {
                pool.report(first, SERVED);
            }
        }
        assertThat(pool.endpoints()).extracting(Endpoint::healthy).containsExactly(true, false, true);
    }

    @Test
    void aSignalIsTheMeanOfTheFreshReadingsOfHealthyEndpoints() {
        pool.observe(first, new BackendLoad(30, 1, Double.NaN), clock.nanos());
        pool.observe(pool.endpoints().get(1), new BackendLoad(10, 1, Double.NaN), clock.nanos());
        assertThat(pool.signal(PoolSignal.Kind.WAITING)).isEqualTo(20);
        assertThat(pool.signal(PoolSignal.Kind.KV_USAGE)).isNaN();
        pool.report(first, UNREACHABLE);
        assertThat(pool.signal(PoolSignal.Kind.WAITING)).isEqualTo(10);
        clock.advance(Duration.ofSeconds(4));
        assertThat(pool.signal(PoolSignal.Kind.WAITING)).isNaN();
    }
}
