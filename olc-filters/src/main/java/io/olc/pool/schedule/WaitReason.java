package io.olc.pool.schedule;

import java.util.Locale;

/** Why a pool holds a call back. */
public enum WaitReason {
    /** Its conversation waits for a place in the prefix cache. */
    TURN,
    /** The backend has all the prompts that it can begin in time. */
    BACKEND_QUEUE,
    KV_CACHE,
    /** Running streams are as slow as the target allows. */
    TOKEN_GAP,
    /** What room there is, is kept for a higher priority. */
    HEADROOM,
    /** A tenant that waits at another replica has had less than its share. */
    SHARE,
    /** The pool's fixed {@code concurrency} is reached. */
    CONCURRENCY,
    /** No endpoint that could serve it works. */
    ENDPOINT;

    private final String word = name().toLowerCase(Locale.ROOT).replace('_', '-');

    public String word() {
        return word;
    }
}
