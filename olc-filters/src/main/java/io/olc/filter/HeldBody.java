package io.olc.filter;

import io.olc.filter.http.BodyBudget;
import java.util.Objects;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;

/** The room that a call's request body takes, and when it is given up. For use on the call's loop. */
final class HeldBody {
    private HeldBody() {}

    /** The backend has all of the request, so only a route's filter could want it again. */
    static void sent(Call call) {
        BodyBudget.Claim claim = call.bodyClaim;
        if (claim == null || call.turn != null) {
            return;
        }
        if (call.route().getFilters().isEmpty()) {
            drop(call);
        } else {
            claim.keepUntilNeeded(() -> call.loop().execute(() -> drop(call)));
        }
    }

    /** For another try at the call. Returns whether the body is still there. */
    static boolean takeBack(Call call) {
        return call.dispatch == null || (call.bodyClaim != null && call.bodyClaim.hold());
    }

    private static void drop(Call call) {
        Objects.requireNonNull(call.inference).request().dropBody();
        call.releaseBody();
        // The framework keeps it too, on a route that can retry.
        if (call.exchange.getAttributes().remove(ServerWebExchangeUtils.CACHED_REQUEST_BODY_ATTR)
                instanceof DataBuffer cached) {
            DataBufferUtils.release(cached);
        }
    }
}
