package io.olc.app.status;

import io.olc.pool.schedule.WaitReason;

/** Words for why a call waits. */
final class WaitWords {
    private WaitWords() {}

    /** Follows "waits" or "waited". */
    static String of(WaitReason reason) {
        return switch (reason) {
            case TURN -> "for a turn in the prefix cache";
            case BACKEND_QUEUE -> "for the backend to read the prompts that it already has";
            case KV_CACHE -> "for running calls to free some of the KV cache";
            case TOKEN_GAP -> "so that running streams do not slow down further";
            case HEADROOM -> "to leave room for calls of a higher priority";
            case SHARE -> "for a tenant at another replica to have its share";
            case ENDPOINT -> "for an endpoint that can serve it to come up";
            case CONCURRENCY -> "for a place under the pool's fixed concurrency";
        };
    }
}
