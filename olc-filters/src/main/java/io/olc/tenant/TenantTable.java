package io.olc.tenant;

import io.olc.model.TextMatcher;
import io.olc.model.settings.TenantConfig;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the entry of {@code tenants} that a name comes under. */
public final class TenantTable {
    private record Glob(TextMatcher names, TenantConfig entry) {}

    /** Where the file lists no tenants, any name will do, with the default standing. */
    private static final TenantConfig ANY = new TenantConfig(
            "*", List.of(), Caller.ANONYMOUS.models(), Caller.ANONYMOUS.priority(), Caller.ANONYMOUS.weight());

    private final Map<String, TenantConfig> exact;
    private final List<Glob> globs;

    public TenantTable(List<TenantConfig> tenants) {
        exact = tenants.stream()
                .filter(tenant -> !tenant.isGlob())
                .collect(Collectors.toMap(TenantConfig::name, tenant -> tenant));
        globs = (tenants.isEmpty() ? Stream.of(ANY) : tenants.stream().filter(TenantConfig::isGlob))
                .sorted(Comparator.comparing(TenantConfig::name, TextMatcher.Glob.MOST_SPELT_OUT_FIRST))
                .map(tenant -> new Glob(TextMatcher.of(tenant.name()), tenant))
                .toList();
    }

    /** That of the very name, or else the matching glob that spells out most of it, or else null. */
    public @Nullable TenantConfig entryOf(String tenant) {
        TenantConfig entry = exact.get(tenant);
        if (entry != null || !TenantConfig.isName(tenant)) {
            return entry;
        }
        for (Glob glob : globs) {
            if (glob.names().matches(tenant)) {
                return glob.entry();
            }
        }
        return null;
    }

    /** Whether the file has this very name. */
    public boolean lists(String tenant) {
        return exact.containsKey(tenant);
    }

    /** Whether there can be tenants that it does not list. */
    public boolean openEnded() {
        return !globs.isEmpty();
    }

    public @Nullable Caller caller(String tenant, @Nullable String keyId, Map<String, String> claims) {
        TenantConfig entry = entryOf(tenant);
        return entry == null
                ? null
                : new Caller(tenant, keyId, entry.models(), entry.priority(), entry.weight(), claims);
    }
}
