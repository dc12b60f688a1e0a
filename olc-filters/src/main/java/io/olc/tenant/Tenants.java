package io.olc.tenant;

import io.olc.model.Digests;
import io.olc.model.TenantConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The API keys of one configuration. Looked up by hash, so the time taken says nothing about a key. */
public final class Tenants {
    private static final String BEARER = "Bearer ";

    private final Map<String, Caller> byKeyHash = new HashMap<>();
    private final boolean open;

    public Tenants(List<TenantConfig> tenants, boolean open) {
        this.open = open;
        for (TenantConfig tenant : tenants) {
            for (TenantConfig.Key key : tenant.keys()) {
                byKeyHash.put(
                        key.sha256(),
                        new Caller(
                                tenant.name(),
                                key.id(),
                                tenant.models(),
                                tenant.priority(),
                                tenant.weight(),
                                Map.of()));
            }
        }
    }

    /** Whether anyone may call, with credentials that are the backend's business. */
    public boolean open() {
        return open;
    }

    /** The caller that either header names, or null. Some clients send both, with a placeholder in one. */
    public @Nullable Caller identify(@Nullable String authorization, @Nullable String apiKey) {
        if (open) {
            return Caller.ANONYMOUS;
        }
        Caller caller = null;
        if (authorization != null && authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            caller = byKey(authorization.substring(BEARER.length()));
        }
        return caller == null && apiKey != null ? byKey(apiKey) : caller;
    }

    private @Nullable Caller byKey(String key) {
        return byKeyHash.get(Digests.sha256Hex(key.strip()));
    }
}
