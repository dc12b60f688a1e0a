package io.olc.tenant;

import io.olc.model.Tags;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.TenantConfig;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the caller that an operator names, without its key. */
public final class NamedCallers {
    private NamedCallers() {}

    /** As {@code find}, but a name that only fits a glob must have a key, unless a token could bring it. */
    public static Caller findExisting(GatewayConfig config, Tenants tenants, String tenant, @Nullable String keyId) {
        Caller caller = find(config, tenants, tenant, keyId);
        if (!config.tenants().isEmpty()
                && config.identity().jwt() == null
                && !tenants.table().lists(tenant)
                && !tenants.withKeys().contains(tenant)) {
            throw new IllegalArgumentException("There is no tenant '" + tenant + "': no working key has that name.");
        }
        return caller;
    }

    /** As the other {@code find}, for a running gateway, which also knows whose a created key is. */
    public static Caller find(GatewayConfig config, Tenants tenants, @Nullable String tenant, @Nullable String keyId) {
        String owner = keyId == null || !CreatedKey.isId(keyId)
                ? null
                : tenants.created()
                        .withId(keyId)
                        .map(known -> known.key().tenant())
                        .orElse(null);
        if (owner != null && tenant != null && !owner.equals(tenant)) {
            throw hasNoKey(tenant, keyId);
        }
        return find(config, owner == null ? tenant : owner, keyId);
    }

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
            return caller(owners.get(0), owners.get(0).name(), keyId);
        }
        TenantConfig named = new TenantTable(config.tenants()).entryOf(tenant);
        if (named == null) {
            throw new IllegalArgumentException("There is no tenant '" + tenant + "'.");
        }
        boolean allKeysInFile =
                config.identity().keysFile() == null && config.identity().jwt() == null;
        if (keyId != null && allKeysInFile && !hasKey(named, keyId) && !CreatedKey.isId(keyId)) {
            throw hasNoKey(tenant, keyId);
        }
        return caller(
                named,
                tenant,
                keyId == null && allKeysInFile && named.keys().size() == 1
                        ? named.keys().get(0).id()
                        : keyId);
    }

    private static IllegalArgumentException hasNoKey(String tenant, @Nullable String keyId) {
        return new IllegalArgumentException("Tenant '" + tenant + "' has no key with the id '" + keyId + "'.");
    }

    private static boolean hasKey(TenantConfig tenant, @Nullable String keyId) {
        return tenant.keys().stream().anyMatch(key -> key.id().equals(keyId));
    }

    private static Caller caller(TenantConfig entry, String tenant, @Nullable String keyId) {
        return new Caller(tenant, keyId, entry.models(), entry.priority(), entry.weight(), Map.of());
    }
}
