package io.olc.pool;

import io.olc.pool.schedule.PoolScheduler;

/**
 * Estimates from an endpoint's own counters how much one call has written. All running sequences advance together, so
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

    /** The endpoint's count of begun sequences at which the call's first has had its turn. */
    private double turn;

    private final double begunBefore;
    private final long number;
    private long choices;
    private boolean sawPreemption;
    private double preempted;
    private double tokens;
    private double tokensPerNano;

    public GenerationWatch(WorkLog log, long choices, long sentAtNanos) {
        this.choices = choices;
        this.number = log.sent.getAndAdd(choices) + 1;
        this.log = log;
        this.last = log.latest;
        this.sinceNanos = sentAtNanos;
        this.begunBefore = last.work.begun();
    }

    /** Counts from zero again, for a call that has just shown where it is. */
    public void restart(long openChoices, long nowNanos) {
        choices = openChoices;
        last = log.latest;
        sinceNanos = nowNanos;
        begun = true;
        preempted = 0;
        sawPreemption = false;
        tokens = 0;
        tokensPerNano = 0;
    }

    /** For how long of late the counters have said nothing. That is all of the call, at an endpoint that has none. */
    public long unmeasuredNanos(long nowNanos) {
        catchUp();
        long sinceCall = nowNanos - sinceNanos;
        return Double.isNaN(last.work.generated())
                ? sinceCall
                : Math.max(0, Math.min(sinceCall, nowNanos - last.atNanos) - FRESH_NANOS);
    }

    /** Whether it is known to have made no token: it waits, its prompt is being read, or the engine has hung. */
    public boolean notBegun(long nowNanos) {
        boolean measured = unmeasuredNanos(nowNanos) == 0;
        // Otherwise the charge for a call that is cancelled at once would depend on when the next scrape falls.
        boolean awaitsScrape =
                !Double.isNaN(last.work.begun()) && nowNanos - sinceNanos < 2 * PoolScheduler.SCRAPE_EVERY.toNanos();
        return !begun && (scraped ? measured : awaitsScrape);
    }

    /** Whether the endpoint has put any sequence back in its queue meanwhile, which may have been this call's. */
    public boolean sawPreemption() {
        catchUp();
        return sawPreemption;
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
            // What was sent after the call's first sequence is behind it.
            double ahead = now.load.waiting() - (double) Math.max(0, now.sent - number);
            turn = ahead > 0 ? now.work.begun() + ahead : Double.NEGATIVE_INFINITY;
        }
        boolean queued = now.load.waiting() > 0 && turn != Double.NEGATIVE_INFINITY && !(now.work.begun() >= turn);
        return !queued && now.work.begun() != begunBefore && now.work.generated() > last.work.generated();
    }

    private void count(WorkLog.Entry from, WorkLog.Entry to) {
        // A sequence that was preempted waits again, and nothing says which one that is.
        double newlyPreempted = to.work.preempted() - from.work.preempted();
        sawPreemption |= newlyPreempted > 0;
        preempted = Math.min(
                to.load.waiting() > 0 ? to.load.waiting() : 0, preempted + (newlyPreempted > 0 ? newlyPreempted : 0));
        double running = Math.max(1, Math.max(from.load.running(), to.load.running()));
        double made = to.work.generated() - from.work.generated();
        double each = to.work.perSequence() ? made : made / (running + preempted);
        double share = each > 0 ? each * Math.min((double) choices, running) : 0;
        double nanos = (double) (to.atNanos - from.atNanos);
        double watchedNanos = Math.min(nanos, (double) (to.atNanos - sinceNanos));
        boolean alone = from.load.running() == 0 && to.work.begun() - from.work.begun() <= to.load.running();
        double own = alone || watchedNanos == nanos ? share : share * watchedNanos / nanos;
        tokens += own;
        tokensPerNano = watchedNanos > 0 ? own / watchedNanos : tokensPerNano;
    }
}
