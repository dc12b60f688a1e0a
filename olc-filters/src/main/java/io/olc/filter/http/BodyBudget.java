package io.olc.filter.http;

import java.util.HashMap;
import java.util.Map;

/** Bounds the request bodies held in memory: for the process, and for each tenant when there are several. */
public final class BodyBudget {
    private final long totalBytes;
    private final Map<String, Share> shares = new HashMap<>();
    private long usedBytes;

    private static final class Share {
        long usedBytes;
    }

    public BodyBudget(long totalBytes) {
        this.totalBytes = totalBytes;
    }

    /** @param shared whether other tenants may need room too */
    public synchronized Claim open(String tenant, boolean shared) {
        return new Claim(shares.computeIfAbsent(tenant, absent -> new Share()), shared);
    }

    public synchronized long usedBytes() {
        return usedBytes;
    }

    /** One body's room. */
    public final class Claim {
        private final Share share;
        private final boolean shared;
        private long bytes;
        private boolean released;

        private Claim(Share share, boolean shared) {
            this.share = share;
            this.shared = shared;
        }

        /** Beyond its first body, a tenant may hold as much as it leaves free: half at most, less as others fill it. */
        public boolean growBy(long more) {
            synchronized (BodyBudget.this) {
                long freeAfter = totalBytes - usedBytes - more;
                long othersOfTenant = share.usedBytes - bytes;
                if (released || freeAfter < 0 || (shared && othersOfTenant > 0 && share.usedBytes + more > freeAfter)) {
                    return false;
                }
                add(more);
                return true;
            }
        }

        /** Whether it could grow by this much if no other body were held. */
        boolean couldEverGrowBy(long more) {
            synchronized (BodyBudget.this) {
                return bytes + more <= totalBytes;
            }
        }

        public void release() {
            synchronized (BodyBudget.this) {
                released = true;
                add(-bytes);
            }
        }

        private void add(long change) {
            bytes += change;
            share.usedBytes += change;
            usedBytes += change;
        }
    }
}
