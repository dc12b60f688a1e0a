package io.olc.app.status;

import io.olc.pool.Endpoint;
import io.olc.pool.Pool;
import io.olc.usage.UsageRecord;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The calls that ended in some stretch of time, in all and by tenant. Not thread-safe.
 *
 * @param served by pool and tenant, the tokens that the fair queue charges: output counts twice
 */
record CallTally(
        Counts all, Map<String, Counts> tenants, Map<String, Map<String, Long>> served, Map<Server, Counts> servers) {
    record Server(String pool, String url) {}

    /** Tenants past this many count only in the total. */
    private static final int MAX_TENANTS = 2_000;

    CallTally() {
        this(new Counts(), new HashMap<>(), new HashMap<>(), new HashMap<>());
    }

    void add(UsageRecord record, @Nullable Cause cause) {
        all.add(record, cause);
        if (record.pool() != null && record.endpoint() != null) {
            servers.computeIfAbsent(new Server(record.pool(), record.endpoint()), server -> new Counts())
                    .add(record, cause);
        }
        String tenant = record.tenant();
        if (tenant != null && (tenants.size() < MAX_TENANTS || tenants.containsKey(tenant))) {
            tenants.computeIfAbsent(tenant, name -> new Counts()).add(record, cause);
            String pool = record.pool();
            long tokens = record.usage().inputTokens() + 2 * record.usage().outputTokens();
            if (pool != null && tokens > 0) {
                serve(pool, tenant, tokens);
            }
        }
    }

    void add(CallTally other) {
        all.add(other.all);
        other.servers.forEach((server, counts) ->
                servers.computeIfAbsent(server, absent -> new Counts()).add(counts));
        other.tenants.forEach((tenant, counts) ->
                tenants.computeIfAbsent(tenant, name -> new Counts()).add(counts));
        other.served.forEach((pool, byTenant) -> byTenant.forEach((tenant, tokens) -> serve(pool, tenant, tokens)));
    }

    Counts at(Pool pool, Endpoint endpoint) {
        return servers.getOrDefault(new Server(pool.name(), endpoint.uri().toString()), new Counts());
    }

    private void serve(String pool, String tenant, long tokens) {
        served.computeIfAbsent(pool, name -> new HashMap<>()).merge(tenant, tokens, Long::sum);
    }

    /** The tenants that have any of the measure, those with most first. */
    List<Map.Entry<String, Counts>> ranked(ToLongFunction<Counts> measure) {
        return tenants.entrySet().stream()
                .filter(tenant -> measure.applyAsLong(tenant.getValue()) > 0)
                .sorted(Map.Entry.<String, Counts>comparingByValue(
                                Comparator.comparingLong(measure).reversed())
                        .thenComparing(Map.Entry.comparingByKey()))
                .toList();
    }
}
