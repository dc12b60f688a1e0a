package io.olc.app.status;

import io.olc.app.status.cache.PoolCache;
import io.olc.model.settings.Mode;
import io.olc.pool.Pool;
import io.olc.pool.schedule.WaitReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a pool's prefix cache is doing, and what holds its calls back at any replica.
 *
 * @param hitRate in the last minute; null if the backends counted nothing
 * @param cacheTokens 0 if no size is known
 * @param resident null if the gateway cannot tell
 */
record PoolCard(
        String name,
        @Nullable Double hitRate,
        long cacheTokens,
        @Nullable Integer resident,
        long residentTokens,
        int waitingForTurn,
        List<String> sentences) {

    /** Empty if there is nothing to tell. */
    static Optional<PoolCard> of(
            Pool pool, PoolQueue queue, boolean inFleet, PoolCache cache, @Nullable Double hitRate, Mode mode) {
        int waitingForTurn = queue.waitingForTurn();
        List<String> sentences = new ArrayList<>();
        if (waitingForTurn > 0) {
            sentences.add(waiting(waitingForTurn, WaitWords.of(WaitReason.TURN))
                    + " This is not a fault: more conversations are active than the cache holds,"
                    + " and by taking turns they do not push each other out.");
        }
        String heldBy = queue.heldBy();
        if (heldBy != null && queue.queued() > 0) {
            sentences.add(waiting(queue.queued(), heldBy));
        }
        String noTurns = whyNoTurns(cache, mode);
        if (sentences.isEmpty()) {
            // A card that came and went with the queue would make the page jump.
            boolean everHeld = Arrays.stream(WaitReason.values())
                    .anyMatch(reason -> pool.scheduler().waits(reason) > 0);
            boolean usedByFleet =
                    inFleet && (queue.inFlight() > 0 || !queue.shares().isEmpty());
            if (!everHeld && !usedByFleet && noTurns == null && hitRate == null && cache.tokens() == 0) {
                return Optional.empty();
            }
            sentences.add("No call is waiting.");
        }
        if (noTurns != null) {
            sentences.add(noTurns);
        }
        return Optional.of(new PoolCard(
                pool.name(),
                hitRate,
                cache.tokens(),
                cache.resident(),
                cache.residentTokens(),
                waitingForTurn,
                sentences));
    }

    private static String waiting(int calls, String why) {
        return (calls == 1 ? "1 call waits " : calls + " calls wait ") + why + ".";
    }

    /** Null if nothing is in the way, or if it would not matter. */
    static @Nullable String whyNoTurns(PoolCache cache, Mode mode) {
        if (cache.anyOff()) {
            return "A backend has prefix caching off, so it reads each prompt anew, and conversations do not take turns.";
        }
        if (!cache.adaptive()) {
            return cache.tokens() > 0 ? "Conversations take turns only if the pool's concurrency is adaptive." : null;
        }
        if (cache.anyUntrusted()) {
            return "Conversations do not take turns, because a backend finds far less in its cache than it was sent."
                    + " Check kv-tokens, and whether others call that backend directly.";
        }
        if (!cache.hasLongConversations()) {
            return null;
        }
        if (cache.anyUnsized()) {
            return "Long conversations come here, but do not take turns, because the size of a backend's cache is unknown."
                    + " Set the pool's kv-tokens to turn that on.";
        }
        return mode == Mode.ENFORCE ? null : "Conversations take turns only if the mode is enforce.";
    }
}
