package io.olc.proxy;

import io.olc.call.Call;
import io.olc.limit.Permit;
import io.olc.model.Refusal;
import io.olc.pool.http.Deadline;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Keeps a stream's quotas told of its output, shown or not, and says when one is spent. For use on the call's loop. */
final class QuotaWatch {
    private static final Duration UNSEEN_EVERY = Duration.ofMillis(500);

    private final Call call;
    private final LongSupplier allOutput;
    private final Consumer<Refusal> onSpent;
    private final Deadline nextLook;
    private long told;

    QuotaWatch(Call call, LongSupplier allOutput, Consumer<Refusal> onSpent) {
        this.call = call;
        this.allOutput = allOutput;
        this.onSpent = onSpent;
        this.nextLook = new Deadline(call.loop(), this::look);
        nextLook.setIn(UNSEEN_EVERY);
    }

    private void look() {
        if (!call.ended()) {
            tell(allOutput.getAsLong());
            nextLook.setIn(UNSEEN_EVERY);
        }
    }

    void tell(long outputSoFar) {
        Permit permit = call.permit();
        if (permit != null && outputSoFar >= told && permit.needsTopUp(outputSoFar)) {
            told = outputSoFar;
            permit.topUp(outputSoFar).thenAcceptAsync(spent -> spent.ifPresent(onSpent), call.loop());
        }
    }

    void stop() {
        nextLook.cancel();
    }
}
