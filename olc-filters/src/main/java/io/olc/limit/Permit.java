package io.olc.limit;

import io.olc.model.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A call's leave to run. It ends once, however often it is told to. For use by one thread at a time. */
public final class Permit {
    /** A stream looks at its quota after this fraction of its share of what is left, since others may join it. */
    private static final int LOOKS_PER_SHARE = 16;

    private static final long MIN_TOKENS_BETWEEN_LOOKS = 16;

    private final LimitStore.Hold hold;
    private final Demand demand;
    private long reservedOutput;
    /** The output at which a quota may be spent. The store's answer sets it, on any thread. */
    private volatile long nextLook;

    private boolean ended;

    Permit(LimitStore.Hold hold, Demand demand, List<Reading> readings) {
        this.hold = hold;
        this.demand = demand;
        this.reservedOutput = demand.outputStep();
        this.nextLook = nextLook(readings, 0, demand.inputTokens());
    }

    /** Whether a stream has used up its reservation, or may have used up a quota. */
    public boolean needsTopUp(long outputSoFar) {
        boolean stopsAtCap = outputSoFar == reservedOutput && reservedOutput == demand.maxOutput();
        return outputSoFar >= Math.min(reservedOutput, nextLook) && !stopsAtCap && !ended;
    }

    /**
     * Counts a stream's output as spent, and reserves its next step if that is due. Yields a refusal if real use has
     * spent a quota that the stream adds to.
     */
    public CompletableFuture<Optional<Refusal>> topUp(long outputSoFar) {
        if (outputSoFar >= reservedOutput) {
            // A backend that ignores the cap must not take a stream past its quota. Steps double up to the usual size.
            reservedOutput = outputSoFar > demand.maxOutput()
                    ? outputSoFar + Math.max(demand.outputStep(), Math.min(outputSoFar, Demand.OUTPUT_STEP))
                    : Math.min(outputSoFar + demand.outputStep(), demand.maxOutput());
        }
        nextLook = Long.MAX_VALUE;
        return hold.extend(
                        new Tokens(demand.inputTokens(), outputSoFar), new Tokens(demand.inputTokens(), reservedOutput))
                .thenApply(readings -> {
                    nextLook = nextLook(readings, outputSoFar, 0);
                    return spentQuota(readings);
                });
    }

    /** @param reservedInput the call's input, if the readings do not yet count it as spent */
    private long nextLook(List<Reading> readings, long output, long reservedInput) {
        long next = Long.MAX_VALUE;
        for (Reading reading : readings) {
            if (cutsStreams(reading.limit())) {
                long left = reading.capacity()
                        - reading.spent()
                        - reading.limit().unit().of(reservedInput, 0);
                double share =
                        (double) demand.outputStep() / (double) Math.max(demand.outputStep(), reading.reserved());
                long step = Math.max(MIN_TOKENS_BETWEEN_LOOKS, (long) ((double) left * share / LOOKS_PER_SHARE));
                next = Math.min(next, output + Math.max(1, Math.min(left, step)));
            }
        }
        return next;
    }

    private static Optional<Refusal> spentQuota(List<Reading> readings) {
        return readings.stream()
                .filter(reading -> cutsStreams(reading.limit()) && reading.spent() >= reading.capacity())
                .findFirst()
                .map(reading -> Refusals.of(reading.withoutReservations(), 1));
    }

    private static boolean cutsStreams(Limit limit) {
        return limit.kind() == Limit.Kind.QUOTA
                && !limit.shadow()
                && limit.unit().of(0, 1) > limit.unit().of(0, 0);
    }

    public void settle(Tokens used) {
        if (end()) {
            hold.settle(used);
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
