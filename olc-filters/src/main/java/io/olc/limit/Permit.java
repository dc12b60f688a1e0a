package io.olc.limit;

import io.olc.model.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A call's leave to run. It ends once, however often it is told to. For use by one thread at a time. */
public final class Permit {
    private final LimitStore.Hold hold;
    private final Demand demand;
    private long reservedOutput;
    private boolean ended;

    Permit(LimitStore.Hold hold, Demand demand) {
        this.hold = hold;
        this.demand = demand;
        this.reservedOutput = demand.outputStep();
    }

    public boolean needsTopUp(long outputSoFar) {
        boolean stopsAtCap = outputSoFar == reservedOutput && reservedOutput == demand.maxOutput();
        return outputSoFar >= reservedOutput && !stopsAtCap && !ended;
    }

    /** Reserves a stream's next step. Yields a refusal if real use has spent a quota that the stream adds to. */
    public CompletableFuture<Optional<Refusal>> topUp(long outputSoFar) {
        // A backend that ignores the cap must not take a stream past its quota. Steps then double up to the usual size.
        reservedOutput = outputSoFar > demand.maxOutput()
                ? outputSoFar + Math.max(demand.outputStep(), Math.min(outputSoFar, Demand.OUTPUT_STEP))
                : Math.min(outputSoFar + demand.outputStep(), demand.maxOutput());
        return hold.extend(
                        new Tokens(demand.inputTokens(), outputSoFar), new Tokens(demand.inputTokens(), reservedOutput))
                .thenApply(Permit::spentQuota);
    }

    private static Optional<Refusal> spentQuota(List<Reading> readings) {
        return readings.stream()
                .filter(reading -> {
                    Limit limit = reading.limit();
                    boolean countsOutput = limit.unit().of(0, 1) > limit.unit().of(0, 0);
                    return limit.kind() == Limit.Kind.QUOTA
                            && !limit.shadow()
                            && countsOutput
                            && reading.spent() >= reading.capacity();
                })
                .findFirst()
                .map(reading -> Refusals.of(reading, 1));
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
