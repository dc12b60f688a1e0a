package io.olc.limit;

import io.olc.model.Clock;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import io.olc.model.settings.LimitConfig;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A call's leave to run. It ends once, however often it is told to. For use by one thread at a time. */
public final class Permit {
    /** A stream looks at its quota after this fraction of its share of what is left, since others may join it. */
    private static final int LOOKS_PER_SHARE = 16;

    private static final long MIN_TOKENS_BETWEEN_LOOKS = 16;

    /** A stream's steps double from the one to the other, so that a small forecast costs few top-ups. */
    private static final long MIN_STEP = 256;

    private static final long MAX_STEP = 1024;

    private static final long SAVE_EVERY_NANOS = 5_000_000_000L;

    private final LimitStore.Hold hold;
    private volatile Demand demand;
    private long reservedOutput;
    /** The output at which a quota may be spent. The store's answer sets it, on any thread. */
    private volatile long nextLook;

    private @Nullable Clock clock;
    private Consumer<Tokens> onProgress = used -> {};
    private Runnable onSettled = () -> {};
    private long savedOutput;
    private long savedAtNanos;
    private boolean ended;

    Permit(LimitStore.Hold hold, Demand demand, List<Reading> readings) {
        this.hold = hold;
        this.demand = demand;
        this.reservedOutput = demand.outputStep();
        this.nextLook = nextLook(readings, 0, reservedOutput);
    }

    /** Has a slow stream top up every few seconds too, and tells the listener what each top-up counts as spent. */
    public void saveProgress(Clock by, Consumer<Tokens> listener) {
        clock = by;
        savedAtNanos = by.nanos();
        onProgress = listener;
    }

    /** Whether a stream has used up its reservation, may have used up a quota, or has gone long unsaved. */
    public boolean needsTopUp(long outputSoFar) {
        boolean stopsAtCap = outputSoFar == reservedOutput && reservedOutput == demand.maxOutput();
        return (outputSoFar >= Math.min(reservedOutput, nextLook) || saveIsDue(outputSoFar)) && !stopsAtCap && !ended;
    }

    private boolean saveIsDue(long outputSoFar) {
        return clock != null && outputSoFar > savedOutput && clock.nanos() - savedAtNanos >= SAVE_EVERY_NANOS;
    }

    /**
     * Counts a stream's output as spent, and reserves its next step if that is due. Yields a refusal if real use has
     * spent a quota that the stream adds to, or if the rest of it must be kept for calls that cannot be cut.
     */
    public CompletableFuture<Optional<Refusal>> topUp(long outputSoFar) {
        if (ended) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        long step = Math.max(demand.outputStep(), Math.max(MIN_STEP, Math.min(outputSoFar, MAX_STEP)));
        if (outputSoFar >= reservedOutput) {
            // A backend that ignores the cap must not take a stream past its quota.
            reservedOutput = outputSoFar > demand.maxOutput()
                    ? outputSoFar + step
                    : Math.min(outputSoFar + step, demand.maxOutput());
        }
        long ahead = reservedOutput - outputSoFar;
        nextLook = Long.MAX_VALUE;
        savedOutput = outputSoFar;
        savedAtNanos = clock == null ? 0 : clock.nanos();
        Tokens used = demand.withOutput(outputSoFar);
        onProgress.accept(used);
        return hold.extend(used, demand.withOutput(reservedOutput)).thenApply(readings -> {
            nextLook = nextLook(readings, outputSoFar, ahead);
            return cut(readings);
        });
    }

    /** @param ahead the output that the stream has reserved and not yet used */
    private long nextLook(List<Reading> readings, long output, long ahead) {
        long next = Long.MAX_VALUE;
        for (Reading reading : readings) {
            if (cutsStreams(reading.limit())) {
                Unit unit = reading.limit().unit();
                long left = demand.outputFor(unit, leftToStreams(reading));
                double share = (double) ahead
                        / (double) Math.max(Math.max(1, ahead), demand.outputFor(unit, reading.reserved()));
                long step = Math.max(MIN_TOKENS_BETWEEN_LOOKS, (long) ((double) left * share / LOOKS_PER_SHARE));
                next = Math.min(next, output + Math.max(1, Math.min(Math.min(left, step), LimitConfig.MAX_AMOUNT)));
            }
        }
        return next;
    }

    private static long leftToStreams(Reading quota) {
        return quota.capacity() - quota.spent() - quota.bounds().keptFree();
    }

    private Optional<Refusal> cut(List<Reading> readings) {
        return readings.stream()
                .filter(reading -> cutsStreams(reading.limit()) && leftToStreams(reading) <= 0)
                .map(reading -> reading.spent() >= reading.capacity()
                        ? Refusals.of(reading.withoutReservations(), Tokens.NONE)
                        : Refusals.ofRunningBounds(reading))
                .max(Comparator.comparingLong(Refusal::retryAfterMillis));
    }

    private boolean cutsStreams(Limit limit) {
        boolean outputIsFree = demand.outputFor(limit.unit(), 1) == Long.MAX_VALUE;
        return limit.kind() == Limit.Kind.QUOTA && !limit.shadow() && limit.countsOutput() && !outputIsFree;
    }

    /** Reserves the price of an upload whose length is now known, and yields whether every limit on spend has room for it. */
    public CompletableFuture<Boolean> reprice(Demand whole) {
        if (ended) {
            return CompletableFuture.completedFuture(false);
        }
        demand = whole;
        return hold.extend(Tokens.NONE, whole.reservation())
                .thenApply(readings -> readings.stream()
                        .filter(it -> it.limit().unit() == Unit.SPEND)
                        .allMatch(it -> it.usedWhole() + it.bounds().unreserved() <= it.capacity()));
    }

    /** Runs once it is settled. Not after a refund, since a call that is decided again comes before those that wait. */
    void afterSettling(Runnable action) {
        onSettled = action;
    }

    public void settle(Tokens used) {
        if (end()) {
            hold.settle(used);
            onSettled.run();
        }
    }

    public void refund() {
        if (end()) {
            hold.refund();
        }
    }

    private boolean end() {
        boolean first = !ended;
        ended = true;
        return first;
    }
}
