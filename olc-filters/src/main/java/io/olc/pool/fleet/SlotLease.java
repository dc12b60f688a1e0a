package io.olc.pool.fleet;

import java.util.List;

/**
 * One replica's part of an endpoint's fixed {@code concurrency}. It gives slots up before it reports that, and takes more
 * only if they fit beside the claims that it read in the same atomic step as it wrote its own. So the parts never add up to
 * more than the whole. Not thread-safe.
 */
public final class SlotLease {
    /** @param wanted 0 unless it has calls that wait for a slot */
    public record Claim(int held, int wanted) {}

    /** A replica with no slot asks for one after this long, even if there are too few for each to have one. */
    private static final long STARVED_NANOS = 500_000_000;

    private static final long PEAK_NANOS = 5_000_000_000L;

    private int slots;
    private int asked;
    private long usedAt;
    private int peak;
    private long peakAt;

    public SlotLease(long now) {
        usedAt = peakAt = now;
    }

    public int slots() {
        return slots;
    }

    /** While it is cut off. It holds nothing then, and has to claim its slots anew. */
    public int fallBack(int whole, int replicas) {
        slots = 0;
        asked = 0;
        return Math.max(1, whole / replicas);
    }

    /**
     * @param waiting the calls that would start here if they had a slot
     * @param others their last claims
     */
    public Claim claim(int whole, int running, int waiting, List<Claim> others, long now) {
        usedAt = waiting == 0 || running > 0 ? now : usedAt;
        if (running >= peak || now - peakAt > PEAK_NANOS) {
            peak = running;
            peakAt = now;
        }
        int rivals = (int) others.stream().filter(other -> other.wanted > 0).count();
        int wanted;
        if (waiting > 0) {
            int share = Math.max(whole / (rivals + 1), now - usedAt > STARVED_NANOS ? 1 : 0);
            wanted = Math.min(
                    running + waiting,
                    Math.max(
                            share,
                            whole - others.stream().mapToInt(Claim::wanted).sum()));
        } else {
            // While no one is short, it keeps its share or what it has lately used, so that its calls need no round
            // trip.
            wanted = rivals > 0 ? 0 : Math.max(peak, whole / (others.size() + 1));
        }
        slots = Math.min(slots, Math.min(whole, wanted));
        asked = Math.min(wanted, Math.max(slots, free(whole, others)));
        return new Claim(Math.max(running, asked), waiting > 0 ? wanted : 0);
    }

    /** @param others as read when the last claim was written */
    public void confirm(int whole, List<Claim> others) {
        slots = Math.max(slots, Math.min(asked, free(whole, others)));
    }

    private static int free(int whole, List<Claim> others) {
        return whole - others.stream().mapToInt(Claim::held).sum();
    }
}
