package io.olc.pool;

/**
 * Estimates from an endpoint's own counters how far one sequence has got. All running sequences advance together, so
 * each has its share of the tokens that the endpoint made. For one thread at a time.
 */
public final class GenerationWatch {
    /** A little over the slowest pace of scraping a busy endpoint. */
    private static final long FRESH_NANOS = 1_500_000_000L;

    private final WorkLog log;
    private WorkLog.Entry last;
    private long sinceNanos;

    private boolean scraped;
    private boolean begun;

    /** The endpoint's count of begun sequences at which this one, at the back of its queue, has had its turn. */
    private double turn;

    private final double begunBefore;
    private double preempted;
    private double tokens;
    private double tokensPerNano;

    public GenerationWatch(WorkLog log, long sentAtNanos) {
        this.log = log;
        this.last = log.latest;
        this.sinceNanos = sentAtNanos;
        this.begunBefore = last.work.begun();
    }

    /** Counts from zero again, for a sequence that has just shown where it is. */
    public void restart(long nowNanos) {
        last = log.latest;
        sinceNanos = nowNanos;
        begun = true;
        preempted = 0;
        tokens = 0;
        tokensPerNano = 0;
    }

    /** Whether the endpoint has such counters. */
    public boolean measures() {
        return !log.isEmpty();
    }

    /** Whether it is known to have made no token: it waits, its prompt is being read, or the endpoint has hung. */
    public boolean notBegun(long nowNanos) {
        catchUp();
        return measures() && !begun && (scraped || nowNanos - sinceNanos > FRESH_NANOS);
    }

    /** Whether it was making tokens a moment ago. */
    public boolean generating(long nowNanos) {
        catchUp();
        return tokensPerNano > 0 && nowNanos - last.atNanos <= 2 * FRESH_NANOS;
    }

    /** Since it was sent, or restarted. */
    public long tokens(long nowNanos) {
        catchUp();
        return (long) (tokens + tokensPerNano * (double) Math.min(FRESH_NANOS, nowNanos - last.atNanos));
    }

    private void catchUp() {
        for (WorkLog.Entry next = last.next; next != null; next = next.next) {
            if (next.atNanos - sinceNanos > 0) {
                begun = begun || hasHadItsTurn(next);
                scraped = true;
                if (begun) {
                    count(last, next);
                }
            }
            last = next;
        }
    }

    /** Written so that a count that is NaN holds nothing up. */
    private boolean hasHadItsTurn(WorkLog.Entry now) {
        if (!scraped) {
            turn = now.work.begun() + now.load.waiting();
        }
        boolean queued = now.load.waiting() > 0 && !(now.work.begun() >= turn);
        return !queued && now.work.begun() != begunBefore && now.work.generated() > last.work.generated();
    }

    private void count(WorkLog.Entry from, WorkLog.Entry to) {
        // A sequence that was preempted waits again, and nothing says which one that is.
        double newlyPreempted = to.work.preempted() - from.work.preempted();
        preempted = Math.min(
                to.load.waiting() > 0 ? to.load.waiting() : 0, preempted + (newlyPreempted > 0 ? newlyPreempted : 0));
        double sequences =
                to.work.perSequence() ? 1 : Math.max(1, Math.max(from.load.running(), to.load.running())) + preempted;
        double made = to.work.generated() - from.work.generated();
        double share = made > 0 ? made / sequences : 0;
        double nanos = (double) (to.atNanos - from.atNanos);
        double watchedNanos = Math.min(nanos, (double) (to.atNanos - sinceNanos));
        boolean alone = from.load.running() == 0 && to.work.begun() - from.work.begun() <= to.load.running();
        double own = alone || watchedNanos == nanos ? share : share * watchedNanos / nanos;
        tokens += own;
        tokensPerNano = watchedNanos > 0 ? own / watchedNanos : tokensPerNano;
    }
}
