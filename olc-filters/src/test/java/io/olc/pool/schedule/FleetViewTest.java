package io.olc.pool.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Priority;
import io.olc.model.Usage;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import io.olc.pool.fleet.PoolReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FleetViewTest {
    private final Map<String, PoolReport> board = new HashMap<>();

    @Test
    void aLateReplicaGetsItsShareOfIdleSlots() {
        var config = new QueueConfig(new QueueConfig.Fixed(8), Map.of(Priority.STANDARD, Duration.ZERO));
        TestPool first = replica(config);
        TestPool late = replica(config);
        exchange(5, first);
        exchange(5, first, late);
        for (int i = 0; i < 8; i++) {
            late.submit();
        }
        assertThat(late.started).hasSize(4);
        exchange(4, late, first);
        assertThat(late.submit().endpoint).isEqualTo("a");
    }

    @Test
    void aCallThatFailsCostsItsTenantNothingAtAnyReplica() {
        TestPool one = replica(TestPool.fixed(2));
        TestPool two = replica(TestPool.fixed(2));
        exchange(5, one, two);
        var failing =
                one.submit(new Job("t", 1, Priority.STANDARD, 100_000, true, 1, 0, true, () -> Affinity.NONE, false));
        two.submit();
        two.submit();
        exchange(3, one, two);
        failing.ticket.end(false, Usage.NONE);
        two.submit();
        exchange(3, one, two);
        assertThat(board.values().stream().flatMap(report -> report.tenants().stream()))
                .hasSize(2)
                .allMatch(row -> row.service().charged() - row.service().refunded() < 10_000);
    }

    @Test
    void aClaimThatRedisHasLostIsNotTakenTwice() {
        TestPool one = replica(TestPool.fixed(1));
        TestPool two = replica(TestPool.fixed(1));
        exchange(3, one, two);
        one.submit();
        two.submit();
        exchange(1, one);
        board.clear();
        exchange(1, two);
        assertThat(one.started.size() + two.started.size()).isOne();
    }

    private static TestPool replica(QueueConfig config) {
        var pool = new TestPool(config, "a");
        pool.scheduler.joinFleet(2);
        return pool;
    }

    private void exchange(int rounds, TestPool... replicas) {
        for (int round = 0; round < rounds; round++) {
            for (TestPool replica : replicas) {
                replica.pass(100);
                String id = Integer.toString(System.identityHashCode(replica));
                board.remove(id);
                Map<String, PoolReport> others = Map.copyOf(board);
                board.put(id, replica.scheduler.report());
                replica.scheduler.hear(others);
            }
        }
    }
}
