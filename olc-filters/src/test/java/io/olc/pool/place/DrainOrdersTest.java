package io.olc.pool.place;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.junit.jupiter.api.Test;

class DrainOrdersTest {
    private final ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
    private final DrainOrders orders = new DrainOrders(clock);

    @Test
    void anUndoingWinsThoughItsReplicasClockIsBehind() {
        var behind = new DrainOrders(new ManualClock(Instant.parse("2029-12-31T23:00:00Z")));
        orders.give("a", true);
        behind.merge(orders.all());

        behind.give("a", false);
        behind.merge(orders.all());
        orders.merge(behind.all());

        assertThat(orders.drained()).isEmpty();
        assertThat(behind.drained()).isEmpty();
    }

    @Test
    void theOrderOfAnEndpointThatHasGoneLapsesAndIsForgotten() {
        orders.give("gone", true);
        orders.give("here", true);
        orders.tidy(Set.of("here"));
        assertThat(orders.drained()).hasSize(2);

        clock.advance(Duration.ofMinutes(1));
        orders.tidy(Set.of("here"));
        assertThat(orders.drained()).containsExactly("here");

        clock.advance(Duration.ofDays(2));
        orders.tidy(Set.of("here"));
        assertThat(orders.all()).containsOnlyKeys("here");
    }
}
