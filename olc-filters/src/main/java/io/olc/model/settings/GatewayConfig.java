package io.olc.model.settings;

import io.olc.model.Cidr;
import io.olc.model.TextMatcher;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One validated configuration file, with its secrets resolved and its defaults filled in.
 *
 * @param source what error messages call the file
 * @param hash identifies the file's content in logs and metrics
 * @param tenants empty when the file lists none
 * @param tags each declared tag's sources, of which the first present counts
 * @param tls null when the listener speaks plain HTTP
 * @param corsOrigins empty when no page of another origin may call
 * @param redis null when everything runs in process
 * @param notifyUrl a chat tool's hook has its secret in its path
 */
public record GatewayConfig(
        String source,
        String hash,
        Address listen,
        Address adminListen,
        @Nullable Secret adminToken,
        Mode mode,
        ZoneId timeZone,
        Path stateDir,
        UsageLogTarget usageLog,
        List<Cidr> trustedProxies,
        long maxBodyBytes,
        Duration drain,
        List<PoolConfig> pools,
        List<AliasConfig> aliases,
        List<RouteConfig> routes,
        List<TenantConfig> tenants,
        Map<String, List<TagSource>> tags,
        List<String> recordTags,
        List<RuleConfig> rules,
        @Nullable RedisConfig redis,
        @Nullable SessionConfig sessions,
        IdentityConfig identity,
        @Nullable TlsIdentity tls,
        List<TextMatcher> corsOrigins,
        Tracing tracing,
        @Nullable PricesConfig prices,
        @Nullable Secret notifyUrl) {

    /**
     * What is null is left to OpenTelemetry's variables.
     *
     * @param otlp where spans are posted
     * @param sample the share of new traces that are kept
     */
    public record Tracing(@Nullable URI otlp, @Nullable Double sample) {
        public static final Tracing UNSET = new Tracing(null, null);
    }

    /** Whether anyone may call, with credentials that are the backend's business. */
    public boolean open() {
        return tenants.isEmpty() && identity.equals(IdentityConfig.NONE);
    }

    /** Whether more than one tenant could call. */
    public boolean hasSeveralTenants() {
        return !open() && (tenants.size() != 1 || tenants.get(0).isGlob());
    }

    public GatewayConfig withAccess(
            @Nullable Secret otherAdminToken, List<TenantConfig> otherTenants, IdentityConfig otherIdentity) {
        return new GatewayConfig(
                source,
                hash,
                listen,
                adminListen,
                otherAdminToken,
                mode,
                timeZone,
                stateDir,
                usageLog,
                trustedProxies,
                maxBodyBytes,
                drain,
                pools,
                aliases,
                routes,
                otherTenants,
                tags,
                recordTags,
                rules,
                redis,
                sessions,
                otherIdentity,
                tls,
                corsOrigins,
                tracing,
                prices,
                notifyUrl);
    }
}
