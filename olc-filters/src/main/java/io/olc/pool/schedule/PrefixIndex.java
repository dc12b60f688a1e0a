package io.olc.pool.schedule;

/** The sessions and prompt prefixes lately sent to one endpoint. A fixed table, in which a newer hash evicts an older. */
final class PrefixIndex {
    private static final int SLOT_BITS = 15;

    /** Empty until it is needed, which is never in a pool of one endpoint. */
    private long[] hashes = new long[0];

    /** The part of the prompt that the endpoint has seen, from 0 to 1. */
    double share(Affinity affinity) {
        if (holds(affinity.session())) {
            return 1;
        }
        for (int i = affinity.prefixes().size() - 1; i >= 0; i--) {
            Affinity.Prefix prefix = affinity.prefixes().get(i);
            if (holds(prefix.hash())) {
                return prefix.share();
            }
        }
        return 0;
    }

    void remember(Affinity affinity) {
        put(affinity.session());
        for (Affinity.Prefix prefix : affinity.prefixes()) {
            put(prefix.hash());
        }
    }

    void forget(long hash) {
        if (holds(hash)) {
            hashes[slot(hash)] = 0;
        }
    }

    boolean holds(long hash) {
        return hash != 0 && hashes.length > 0 && hashes[slot(hash)] == hash;
    }

    private void put(long hash) {
        if (hash != 0) {
            if (hashes.length == 0) {
                hashes = new long[1 << SLOT_BITS];
            }
            hashes[slot(hash)] = hash;
        }
    }

    private static int slot(long hash) {
        return (int) ((hash * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - SLOT_BITS));
    }
}
