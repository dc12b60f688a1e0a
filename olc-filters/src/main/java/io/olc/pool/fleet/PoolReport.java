package io.olc.pool.fleet;

import io.olc.model.Priority;
import io.olc.pool.place.PoolDemand;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one replica tells the others of a pool, a few times a second. A reader may miss a report, so each is whole, and
 * what has happened is told in running totals. Lists by priority have the highest first.
 *
 * @param sequence rises with each report
 * @param ready whether it has a call that waits only for room
 * @param tenants only while calls wait somewhere, since shares matter only then
 * @param endpoints by URL
 * @param traffic null from a replica of an earlier version
 */
public record PoolReport(
        long sequence,
        boolean ready,
        List<OfPriority> priorities,
        List<OfTenant> tenants,
        List<Waiter> turns,
        Map<String, OfEndpoint> endpoints,
        PoolDemand.@Nullable Traffic traffic) {
    /** Of tenants, of waiters, and of each endpoint's prompts. */
    public static final int MOST_ROWS = 256;

    /**
     * @param unserved calls that arrived, less those that ended and are not expected again
     * @param awaited calls that were shed, less their retries
     */
    public record Totals(long unserved, long awaited, long started, long shed) {
        public Totals minus(Totals before) {
            return new Totals(
                    unserved - before.unserved, awaited - before.awaited, started - before.started, shed - before.shed);
        }
    }

    /**
     * @param lastServed the service of the tenant that last started a call
     * @param startedTokens the input of the calls that started, other than in a turn that they were owed
     */
    public record OfPriority(int waiting, double lastServed, long startedTokens, Totals totals) {}

    /**
     * @param service the fleet's, as far as this replica knows
     * @param own the part of it that this replica's calls have added
     */
    public record OfTenant(Priority priority, String name, Service service, Service own, int waiting, Totals totals) {}

    /** In two totals that only rise, so that of two figures for each the higher is the newer. */
    public record Service(double charged, double refunded) {}

    /** A conversation that waits for a place in a cache. */
    public record Waiter(Priority priority, String tenant, long inputTokens, long waitedNanos) {}

    /**
     * @param running by priority
     * @param unansweredTokens by priority, each with those above it
     * @param answeredTokens a running total
     * @param blocked by priority, how often a call has been stuck there for too long
     */
    public record OfEndpoint(
            List<Integer> running,
            List<Long> unansweredTokens,
            long answeredTokens,
            List<Long> blocked,
            SlotLease.Claim slots,
            SharedPrompts.Uses prompts) {}
}
