package io.olc.app.status.tenant;

import io.olc.boot.LiveConfig;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.TenantConfig;
import io.olc.tenant.Caller;
import io.olc.tenant.Tenants;
import io.olc.tenant.TokenTenants;
import java.util.List;
import java.util.stream.Stream;

/** Every tenant that the gateway knows of, wherever it is named.  */
public final class KnownTenants {
    private final LiveConfig config;

    private final TokenTenants tokenTenants;

    public KnownTenants(LiveConfig config, TokenTenants tokenTenants) {
        this.config = config;

        this.tokenTenants = tokenTenants;
    }

    /** Those of the file first. A name may come more than once. */
    public Stream<String> names() {
        GatewayConfig file = config.get().config();
        if (file.open()) {
            return Stream.of(Tags.ANONYMOUS);
        }
        Tenants tenants = config.get().tenants();
        Stream<String> unlisted = Stream.concat(
                tenants.withKeys().stream(),
                tenants.table().openEnded() ? tokenTenants.names().stream() : Stream.empty());
        return Stream.concat(
                file.tenants().stream().filter(tenant -> !tenant.isGlob()).map(TenantConfig::name),
                unlisted.distinct().sorted());
    }

    List<String> keyIds(String tenant) {
        return config.get().tenants().keyIdsOf(tenant);
    }

    TextMatcher models(String tenant) {
        TenantConfig entry = config.get().tenants().table().entryOf(tenant);
        return entry == null ? Caller.ANONYMOUS.models() : entry.models();
    }
}
