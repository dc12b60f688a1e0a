package io.olc.boot;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.olc.config.Problem;
import io.olc.config.source.KeysFile;
import io.olc.model.Clock;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.TagSource;
import io.olc.tenant.JwtVerifier;
import io.olc.tenant.KeyStorage;
import io.olc.tenant.TenantTable;
import io.olc.tenant.Tenants;
import io.olc.tenant.TokenTenants;
import io.olc.usage.CallMetrics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The keys file, created keys and the issuer's keys, which outlive a reload of the main file and change without one. */
public final class Identities {
    private static final int MAX_UNLISTED_LABELS = 1000;

    private final Set<String> unlistedLabels = ConcurrentHashMap.newKeySet();

    private final TokenTenants tokenTenants;
    private final KeyStorage keys;
    private final Clock clock;
    private volatile @Nullable KeysFile keysFile;
    private volatile @Nullable JwtVerifier tokens;
    private volatile TenantTable tenants = new TenantTable(List.of());

    Identities(TokenTenants tokenTenants, KeyStorage keys, Clock clock, MeterRegistry registry) {
        this.keys = keys;
        this.tokenTenants = tokenTenants;
        Gauge.builder("olc.tenants.full", () -> tokens != null && tenants.openEnded() && tokenTenants.full() ? 1 : 0)
                .description("1 while tokens of new tenants are refused for want of memory")
                .register(registry);
        this.clock = clock;
        Gauge.builder("olc.keys.file.valid", () -> keysFileProblems().isEmpty() ? 1 : 0)
                .description("0 while keys-file has an error")
                .register(registry);
        Gauge.builder("olc.jwks.failing", () -> issuerFailing() ? 1 : 0)
                .description("1 while the issuer's keys cannot be fetched")
                .register(registry);
    }

    public List<Problem> keysFileProblems() {
        return Optional.ofNullable(keysFile).map(KeysFile::problems).orElse(List.of());
    }

    public boolean issuerFailing() {
        return Optional.ofNullable(tokens).filter(JwtVerifier::failing).isPresent();
    }

    /** Reads the created keys first, unless Redis is away. */
    void start(BackgroundTasks tasks) {
        keys.tend();
        tasks.every(Duration.ofMillis(400), "created-keys", keys::tend);
        tasks.every(Duration.ofMinutes(10), "created-keys-sweep", keys.keys()::sweep);

        tasks.every(
                Duration.ofMillis(300),
                "keys-file",
                () -> Optional.ofNullable(keysFile).ifPresent(KeysFile::poll));
        tasks.every(
                Duration.ofMillis(100),
                "jwks",
                () -> Optional.ofNullable(tokens).ifPresent(JwtVerifier::poll));
    }

    /** Refuses a new keys file that cannot be read. Nothing changes until the result is called. */
    Supplier<Tenants> prepare(GatewayConfig config) {
        KeysFile file = keysFileOf(config);
        IdentityConfig.Jwt jwt = config.identity().jwt();
        return () -> {
            if (file != null) {
                file.follow(config);
            }
            keysFile = file;
            tokens = jwt == null ? null : JwtVerifier.of(jwt, claimNames(config), clock, tokens);
            tenants = new TenantTable(config.tenants());
            return new Tenants(
                    config.tenants(),
                    config.open(),
                    file == null ? Map::of : file::keys,
                    keys.keys(),
                    tokens,
                    tokenTenants);
        };
    }

    /** Tenants that the file does not list could be any number, and each label value costs memory for good. */
    String metricLabel(String tenant) {
        if (tenants.lists(tenant) || !tenants.openEnded() || unlistedLabels.contains(tenant)) {
            return tenant;
        }
        if (unlistedLabels.size() >= MAX_UNLISTED_LABELS) {
            return CallMetrics.OTHER;
        }
        unlistedLabels.add(tenant);
        return tenant;
    }

    private @Nullable KeysFile keysFileOf(GatewayConfig config) {
        Path path = config.identity().keysFile();
        KeysFile current = keysFile;
        if (path == null) {
            return null;
        }
        return current != null && current.path().equals(path) ? current : new KeysFile(path, config);
    }

    private static Set<String> claimNames(GatewayConfig config) {
        return config.tags().values().stream()
                .flatMap(List::stream)
                .filter(source -> source.kind() == TagSource.Kind.CLAIM)
                .map(TagSource::name)
                .collect(Collectors.toSet());
    }
}
