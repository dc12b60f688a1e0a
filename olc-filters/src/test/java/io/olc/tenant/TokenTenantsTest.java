package io.olc.tenant;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TokenTenantsTest {
    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private boolean crowded;
    private final TokenTenants tenants = new TokenTenants(2, () -> crowded, clock);

    @Test
    void aFloodRefusesOnlyNewNamesAndOnlyForADay() {
        tenants.restore(List.of("regular"));
        assertThat(Stream.of("a", "b", "regular").map(tenants::admits)).containsExactly(true, false, true);

        clock.advance(Duration.ofDays(1));
        tenants.admits("regular");
        tenants.sweep();

        assertThat(Stream.of("b", "a", "regular").map(tenants::admits)).containsExactly(true, false, true);
    }

    @Test
    void whatEarlierTenantsLeftBehindCountsToo() {
        tenants.admits("regular");
        crowded = true;

        assertThat(Stream.of("new", "regular").map(tenants::admits)).containsExactly(false, true);
    }
}
