package io.olc.pool.schedule;

import static io.olc.pool.schedule.TestPool.fixed;
import static io.olc.pool.schedule.TestPool.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ErrorCode;
import io.olc.model.Usage;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import java.util.List;
import org.junit.jupiter.api.Test;

class BalancerTest {
    private final TestPool pool = new TestPool(QueueConfig.DEFAULT, "a", "b", "c");

    @Test
    void idleEndpointsTakeTurns() {
        for (int i = 0; i < 4; i++) {
            pool.submit().finish(1);
        }
        assertThat(pool.started).extracting(call -> call.endpoint).containsExactly("a", "b", "c", "a");
    }

    @Test
    void prefersTheEndpointWithLeastLeftToRead() {
        List.of(pool.submit(), pool.submit(), pool.submit()).get(1).ticket.output(1);
        assertThat(pool.submit().endpoint).isEqualTo("b");
    }

    @Test
    void aSessionStaysUntilItsEndpointIsFarBusier() {
        Job job = job(true, 1, new Affinity(7, List.of()));
        for (int i = 0; i < 10; i++) {
            pool.submit(job).ticket.output(1);
        }
        for (int i = 0; i < 90; i++) {
            pool.submit(job);
        }
        assertThat(pool.started.subList(0, 10)).allMatch(call -> call.endpoint.equals("a"));
        assertThat(pool.scheduler.inFlight("a")).isLessThan(50);
    }

    @Test
    void followsTheLongestKnownPrefix() {
        var common = new Affinity.Prefix(1, 0.1);
        Job first = job(true, 1, new Affinity(0, List.of(common, new Affinity.Prefix(2, 0.9))));
        Job second = job(true, 1, new Affinity(0, List.of(common, new Affinity.Prefix(3, 0.9))));
        pool.submit(first);
        pool.submit(second);
        pool.started.forEach(call -> call.ticket.output(1));
        pool.submit(second);
        pool.submit(first);
        assertThat(pool.started).extracting(call -> call.endpoint).containsExactly("a", "b", "b", "a");
    }

    @Test
    void anEndpointThatFailsAtOnceGetsNoMoreThanItsShare() {
        for (int i = 0; i < 90; i++) {
            var call = pool.submit();
            if (call.endpoint.equals("a")) {
                call.ticket.end(false, Usage.NONE);
            }
        }
        assertThat(pool.started.stream().filter(call -> call.endpoint.equals("a")))
                .hasSizeBetween(25, 33);
    }

    @Test
    void retriesHealthyEndpointsFirstAndEachOnce() {
        pool.scheduler.setHealthy("a", false);
        var call = pool.submit();
        for (String endpoint : List.of("b", "c", "a")) {
            assertThat(call.endpoint).isEqualTo(endpoint);
            call.ticket.retry();
        }
        assertThat(call.refusal.code()).isEqualTo(ErrorCode.UPSTREAM_ERROR);
        assertThat(pool.scheduler.inFlight()).isZero();
    }

    @Test
    void aRetryWaitsForRoom() {
        var two = new TestPool(fixed(1), "a", "b");
        var running = two.submit();
        var retried = two.submit();
        retried.ticket.retry();
        assertThat(two.scheduler.inFlight()).isOne();
        running.finish(1);
        assertThat(retried.endpoint).isEqualTo("a");
    }

    @Test
    void withNoEndpointsThePoolIsUnavailable() {
        pool.scheduler.setEndpoints(List.of());
        assertThat(pool.submit().refusal.code()).isEqualTo(ErrorCode.UNAVAILABLE);
    }
}
