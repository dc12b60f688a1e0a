package io.olc.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.olc.model.Clock;
import io.olc.tenant.CreatedKeys;
import io.olc.tenant.KeyJournal;
import io.olc.tenant.TokenTenants;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IdentitiesTest {
    @Test
    void onlySoManyUnlistedTenantsBecomeLabels() {
        var identities = new Identities(
                new TokenTenants(10_000, () -> false, Clock.SYSTEM),
                new KeyJournal(new CreatedKeys(Clock.SYSTEM), () -> true),
                Clock.SYSTEM,
                new SimpleMeterRegistry());
        assertThat(IntStream.range(0, 2000)
                        .mapToObj(i -> identities.metricLabel("t" + i))
                        .distinct())
                .hasSize(1001)
                .endsWith("other");
        assertThat(identities.metricLabel("t0")).isEqualTo("t0");
    }
}
