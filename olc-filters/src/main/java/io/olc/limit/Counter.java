package io.olc.limit;

/**
 * One limit's counter for one combination of its rule's {@code per} values.
 *
 * @param tenant the tenant that it counts within, or empty if it counts across tenants
 * @param values the other {@code per} values; empty for the counter that calls without them share
 */
public record Counter(Limit limit, String tenant, String values) {}
