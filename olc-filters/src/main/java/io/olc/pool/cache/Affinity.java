package io.olc.pool.cache;

import java.util.List;

/**
 * What a backend's cache may already hold of a call.
 *
 * @param session a hash of the tenant and the session's id; 0 if there is none
 * @param prefixes the prompt's beginnings at the lengths of {@link #nextPrefixBytes}, shortest first
 */
public record Affinity(long session, List<Prefix> prefixes) {
    public static final Affinity NONE = new Affinity(0, List.of());

    /** @param share of the whole prompt, from 0 to 1 */
    public record Prefix(long hash, double share) {}

    /** Lengths grow by a quarter, so that a prompt of any size has few. Start from 0. */
    public static int nextPrefixBytes(int previous) {
        return previous + Math.max(512, previous / 4);
    }
}
