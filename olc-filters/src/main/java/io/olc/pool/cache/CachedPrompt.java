package io.olc.pool.cache;

/**
 * One call's prompt and answer in a {@link CacheModel}. A beginning that several prompts share counts towards the one
 * that used it last, so this one accounts for its tokens between {@code from} and {@code to}.
 */
public final class CachedPrompt {
    final Affinity affinity;
    /** Whether it continued an earlier prompt, and so is likely to be continued. */
    final boolean conversation;
    /** How much of it the model expected the backend to have. */
    final double foretoldShare;

    long inputTokens;
    long from;
    /** Eviction lowers it, since a backend drops a prompt's end first. */
    long to;

    /** A call that begins as a running one did is another conversation with the same beginning. */
    boolean continuable;

    long idleSince;
    private boolean claimed;

    CachedPrompt(Affinity affinity, long inputTokens, boolean conversation, long cachedTokens) {
        foretoldShare = (double) cachedTokens / Math.max(1, inputTokens);
        this.affinity = affinity;
        this.inputTokens = inputTokens;
        this.conversation = conversation;
        to = inputTokens;
    }

    /** It runs through another replica, and its next turn may come here before the news of its end. */
    public void mayHaveEnded() {
        continuable = true;
    }

    /** A conversation has one next turn at a time. False if it has that already, as under a flood of one long prompt. */
    public boolean claim() {
        boolean first = !claimed;
        claimed = true;
        return first;
    }

    public void release() {
        claimed = false;
    }

    long tokens() {
        return to - from;
    }

    long tokensUpTo(int prefix) {
        return Math.round(affinity.prefixes().get(prefix).share() * inputTokens);
    }

    /** What it takes of the model's bound on memory. */
    int weight() {
        return 1 + affinity.prefixes().size();
    }
}
