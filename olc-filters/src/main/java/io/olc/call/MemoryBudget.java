package io.olc.call;

import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shares an amount of memory among tenants. A claim that is only being kept, or that is still being filled, can be made
 * to give way to one that does not fit otherwise. Thread-safe.
 */
public final class MemoryBudget {
    public static final Refusal NO_ROOM = new Refusal(
            ErrorCode.OVERLOADED,
            "Too many request bodies are held in memory. Retry in 1 second.",
            "gateway:memory",
            null,
            1000);

    private static final Refusal NEVER_ROOM = Refusal.of(
            ErrorCode.REQUEST_TOO_LARGE,
            "The request is too large for this gateway's memory. Send less, or give the gateway a larger heap.");

    /** An upload that has taken this long gives way to a new one of any size. */
    private static final long SLOW_UPLOAD_NANOS = 10_000_000_000L;

    /** A tenant's first claim leaves this fraction of the whole free, or as much as it takes if that is less. */
    private static final int RESERVE_DIVISOR = 16;

    private final long totalBytes;
    private final int heldPerFree;
    private final Clock clock;
    private final Map<String, Long> bytesByTenant = new HashMap<>();

    // The claims that give way, oldest first.
    private final Set<Claim> kept = new LinkedHashSet<>();
    private final Set<Claim> arriving = new LinkedHashSet<>();

    private long usedBytes;

    /** @param heldPerFree how many times as much as it leaves free a tenant may hold, where there are others */
    public MemoryBudget(long totalBytes, int heldPerFree, Clock clock) {
        this.totalBytes = totalBytes;
        this.heldPerFree = heldPerFree;
        this.clock = clock;
    }

    /** @param shared whether other tenants may need room too */
    public Claim open(String tenant, boolean shared) {
        return new Claim(tenant, shared);
    }

    public synchronized long usedBytes() {
        return usedBytes;
    }

    /** One call's room. */
    public final class Claim {
        private final String tenant;
        private final boolean shared;
        private long bytes;
        private boolean released;
        private @Nullable Runnable letGo;
        private long sinceNanos;

        private Claim(String tenant, boolean shared) {
            this.tenant = tenant;
            this.shared = shared;
        }

        public boolean growBy(long more) {
            return growBy(more, 0);
        }

        /** @param finalBytes what it will come to, if that is known; only a larger upload gives way to it at once */
        public boolean growBy(long more, long finalBytes) {
            List<Runnable> ousted;
            synchronized (MemoryBudget.this) {
                ousted = released
                        ? null
                        : fits(more, 0, 0) ? List.of() : makeRoom(more, Math.max(finalBytes, bytes + more));
                if (ousted == null) {
                    return false;
                }
                add(more);
            }
            ousted.forEach(Runnable::run);
            return true;
        }

        private boolean fits(long more, long freed, long freedOfTenant) {
            long freeAfter = totalBytes - usedBytes + freed - more;
            long heldAfter = bytesByTenant.getOrDefault(tenant, 0L) - freedOfTenant + more;
            boolean first = heldAfter == bytes + more;
            long mustLeave =
                    !shared ? 0 : first ? Math.min(heldAfter, totalBytes / RESERVE_DIVISOR) : heldAfter / heldPerFree;
            return freeAfter >= mustLeave;
        }

        /** Releases the oldest claims that give way to this one, if that is enough, and returns how to tell them. */
        private @Nullable List<Runnable> makeRoom(long more, long finalBytes) {
            long now = clock.nanos();
            long ownBytes = bytesByTenant.getOrDefault(tenant, 0L) - bytes + finalBytes;
            List<Claim> chosen = new ArrayList<>();
            long freed = 0;
            long freedOfTenant = 0;
            // Not copied: kept claims can be thousands, and the first is usually enough.
            for (Iterator<Claim> keptOnes = kept.iterator(), uploads = arriving.iterator();
                    keptOnes.hasNext() || uploads.hasNext(); ) {
                boolean onlyKept = keptOnes.hasNext();
                Claim other = onlyKept ? keptOnes.next() : uploads.next();
                boolean sameTenant = other.tenant.equals(tenant);
                boolean slow = now - other.sinceNanos >= SLOW_UPLOAD_NANOS;
                long theirs = bytesByTenant.getOrDefault(other.tenant, 0L);
                boolean givesWay = onlyKept
                        || (sameTenant
                                ? slow || other.bytes > finalBytes
                                : theirs > (slow ? ownBytes - finalBytes : ownBytes));
                if (other.equals(this) || !givesWay) {
                    continue;
                }
                chosen.add(other);
                freed += other.bytes;
                freedOfTenant += sameTenant ? other.bytes : 0;
                if (fits(more, freed, freedOfTenant)) {
                    List<Runnable> told = chosen.stream()
                            .map(claim -> Objects.requireNonNull(claim.letGo))
                            .toList();
                    chosen.forEach(Claim::release);
                    return told;
                }
            }
            return null;
        }

        /** Why it did not grow by this much. A retry is advised only if it can help. */
        public Refusal refusal(long more) {
            synchronized (MemoryBudget.this) {
                return bytes + more <= totalBytes - (shared ? totalBytes / RESERVE_DIVISOR : 0) ? NO_ROOM : NEVER_ROOM;
            }
        }

        /** For bytes that may never be needed: any claim can have their room. The callback runs on any thread. */
        public void keepUntilNeeded(Runnable onReleased) {
            giveWay(onReleased, kept);
        }

        /** For bytes that are still arriving: a smaller claim can have their room, or that of a tenant that holds less. */
        public void uploading(Runnable onReleased) {
            giveWay(onReleased, arriving);
        }

        private void giveWay(Runnable onReleased, Set<Claim> among) {
            synchronized (MemoryBudget.this) {
                if (hold()) {
                    letGo = onReleased;
                    sinceNanos = clock.nanos();
                    among.add(this);
                }
            }
        }

        /** Stops giving way, and returns whether it still has its room. */
        public boolean hold() {
            synchronized (MemoryBudget.this) {
                kept.remove(this);
                arriving.remove(this);
                letGo = null;
                return !released;
            }
        }

        public void release() {
            synchronized (MemoryBudget.this) {
                hold();
                released = true;
                add(-bytes);
            }
        }

        private void add(long change) {
            if (change != 0) {
                bytes += change;
                usedBytes += change;
                bytesByTenant.merge(tenant, change, (held, added) -> held + added == 0 ? null : held + added);
            }
        }
    }
}
