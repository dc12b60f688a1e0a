package io.olc.tenant;

import io.olc.model.Tags;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.IdentityConfig;
import io.olc.model.settings.TenantConfig;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the caller that an operator names, without its key. */
public final class NamedCallers {
    private NamedCallers() {}

    /** @throws IllegalArgumentException if the names fit no caller, or several */
    public static Caller find(GatewayConfig config, @Nullable String tenant, @Nullable String keyId) {
        if (config.open()) {
            if (keyId != null || (tenant != null && !tenant.equals(Tags.ANONYMOUS))) {
                throw new IllegalArgumentException("The file has no tenants: every caller is 'anonymous'.");
            }
            return Caller.ANONYMOUS;
        }
        if (tenant == null) {
            List<TenantConfig> owners = config.tenants().stream()
                    .filter(each -> hasKey(each, keyId))
                    .toList();
            if (owners.size() != 1) {
                throw new IllegalArgumentException("Name the tenant"
                        + (keyId == null
                                ? "."
                                : ": " + owners.size() + " in the file have the key id '" + keyId + "'."));
            }
            return caller(owners.get(0), keyId);
        }
        if (config.tenants().isEmpty() && TenantConfig.isName(tenant)) {
            // Only keys-file or the issuer knows the tenants, and all have the default standing.
            return Caller.ANONYMOUS.as(tenant, keyId, Map.of());
        }
        TenantConfig named = config.tenants().stream()
                .filter(each -> each.name().equals(tenant))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("There is no tenant '" + tenant + "'."));
        boolean allKeysInFile = config.identity().equals(IdentityConfig.NONE);
        if (keyId != null && allKeysInFile && !hasKey(named, keyId)) {
            throw new IllegalArgumentException("Tenant '" + tenant + "' has no key with the id '" + keyId + "'.");
        }
        return caller(
                named,
                keyId == null && allKeysInFile && named.keys().size() == 1
                        ? named.keys().get(0).id()
                        : keyId);
    }

    private static boolean hasKey(TenantConfig tenant, @Nullable String keyId) {
        return tenant.keys().stream().anyMatch(key -> key.id().equals(keyId));
    }

    private static Caller caller(TenantConfig tenant, @Nullable String keyId) {
        return new Caller(tenant.name(), keyId, tenant.models(), tenant.priority(), tenant.weight(), Map.of());
    }
}
