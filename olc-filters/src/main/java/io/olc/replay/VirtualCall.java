package io.olc.replay;

import io.olc.limit.Demand;
import io.olc.limit.Permit;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.usage.Outcome;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A past call that the draft has let in. It uses its permit as a real one does, and writes at an even pace. */
final class VirtualCall {
    private final PastCall call;
    private final CallWork work;
    private final Demand demand;
    private final Permit permit;
    private final VirtualLoop loop;
    private final long startMillis;
    private final Consumer<@Nullable Refusal> onEnd;

    /** @param onEnd is told why the call was cut, if it was */
    VirtualCall(
            PastCall call,
            CallWork work,
            Demand demand,
            Permit permit,
            VirtualLoop loop,
            long startMillis,
            Consumer<@Nullable Refusal> onEnd) {
        this.call = call;
        this.work = work;
        this.demand = demand;
        this.permit = permit;
        this.loop = loop;
        this.startMillis = startMillis;
        this.onEnd = onEnd;
    }

    void start() {
        runFrom(0);
    }

    private void runFrom(long output) {
        Stop then = call.stop();
        long all = work.usage().outputTokens();
        // Only a stream that had more to write can be cut.
        long last = then != null && then.effect() == Stop.Effect.CUT ? all : all - 1;
        if (!call.wasStream() || last <= output || !permit.needsTopUp(last)) {
            loop.at(startMillis + work.millis(), call.position(), () -> end(used(), null));
            return;
        }
        long next = nextTopUp(output, last);
        long writing = (long) ((double) (work.millis() - work.silentMillis()) * (double) next / (double) all);
        loop.at(startMillis + work.silentMillis() + writing, call.position(), () -> topUp(next));
    }

    /** By bisection. No more than a thousand in one stream, however long its record says that it was. */
    private long nextTopUp(long done, long last) {
        long low = Math.min(last - 1, done + last / 1000);
        long high = last;
        while (high - low > 1) {
            long middle = low + (high - low) / 2;
            if (permit.needsTopUp(middle)) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return high;
    }

    private void topUp(long output) {
        Usage usage = work.usage();
        permit.topUp(output)
                .join()
                .ifPresentOrElse(
                        spent -> end(new Usage(usage.inputTokens(), usage.cachedTokens(), output, true), spent),
                        () -> runFrom(output));
    }

    /** A route's call costs what the draft says, unless its backend named a cost. */
    private Usage used() {
        Usage usage = work.usage();
        boolean byFile = call.api() == null
                && call.record().outcome() != Outcome.FAILED
                && (usage.estimated() || usage.inputTokens() == 0);
        return byFile ? new Usage(demand.inputTokens(), 0, 0, true) : usage;
    }

    private void end(Usage usage, @Nullable Refusal cut) {
        if (call.wasRefunded()) {
            permit.refund();
        } else {
            permit.settle(demand.settledAt(usage));
        }
        onEnd.accept(cut);
    }
}
