package io.olc.proxy.client;

import io.olc.call.Call;
import io.olc.call.MemoryBudget;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import org.jspecify.annotations.Nullable;

/** Bounds the calls that are open at once, by the memory and the sockets that they take, and gives each tenant a share. */
public final class OpenCalls {
    /** Two connections, and all that the gateway keeps of a stream. */
    private static final long CALL_BYTES = 14 * 1024;

    private static final int HELD_PER_FREE = 3;
    private static final Refusal NO_ROOM = new Refusal(
            ErrorCode.OVERLOADED, "Too many calls are open. Retry in 1 second.", "gateway:memory", null, 1000);

    private final MemoryBudget budget;
    private final long bytesPerCall;

    public OpenCalls(long maxBytes, long maxCalls, Clock clock) {
        this.budget = new MemoryBudget(maxBytes, HELD_PER_FREE, clock);
        this.bytesPerCall = Math.max(CALL_BYTES, maxBytes / maxCalls);
    }

    /** Takes room for a call whose caller is known. Null if there was some. */
    @Nullable
    public Refusal enter(Call call) {
        String tenant = call.facts().caller().tenant();
        MemoryBudget.Claim claim = budget.open(tenant, call.snapshot().hasSeveralTenants());
        if (!claim.growBy(bytesPerCall + ConnectionGuard.handOver(call.channel(), tenant))) {
            return NO_ROOM;
        }
        call.resources().holdCallMemory(claim);
        return null;
    }
}
