package io.olc.tenant;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.Clock;
import io.olc.model.Digests;
import io.olc.model.Priority;
import io.olc.model.TextMatcher;
import io.olc.model.settings.TenantConfig;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TenantsTest {
    private final Tenants tenants = new Tenants(
            List.of(new TenantConfig(
                    "search",
                    List.of(new TenantConfig.Key("nightly", Digests.sha256Hex("sk-1"))),
                    TextMatcher.of("*"),
                    Priority.STANDARD,
                    1)),
            false,
            Map::of,
            null,
            new TokenTenants(Long.MAX_VALUE, () -> false, Clock.SYSTEM));

    @ParameterizedTest
    @CsvSource({"Bearer sk-1,", "bearer  sk-1,", ",sk-1", "Bearer placeholder,sk-1", "Bearer sk-1,placeholder"})
    void eitherHeaderNamesTheCaller(String authorization, String apiKey) {
        assertThat(tenants.identify(authorization, apiKey))
                .isEqualTo(new Caller("search", "nightly", TextMatcher.of("*"), Priority.STANDARD, 1, Map.of()));
    }

    @ParameterizedTest
    @CsvSource({",", "sk-1,", "Basic sk-1,", "Bearer SK-1,", "'Bearer ',''"})
    void anythingElseIsNobody(String authorization, String apiKey) {
        assertThat(tenants.identify(authorization, apiKey)).isNull();
    }

    @Test
    void withoutTenantsEveryoneIsAnonymous() {
        assertThat(new Tenants(
                                List.of(),
                                true,
                                Map::of,
                                null,
                                new TokenTenants(Long.MAX_VALUE, () -> false, Clock.SYSTEM))
                        .identify("Bearer any", null))
                .isEqualTo(Caller.ANONYMOUS);
    }
}
