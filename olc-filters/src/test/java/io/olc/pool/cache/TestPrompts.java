package io.olc.pool.cache;

import java.util.ArrayList;

/** Prompts of four bytes a token, as the gateway would hash them. */
public final class TestPrompts {
    private TestPrompts() {}

    /** @param systemTokens how much of its beginning every conversation has */
    public static Affinity of(int conversation, int tokens, int systemTokens) {
        var prefixes = new ArrayList<Affinity.Prefix>();
        for (int bytes = Affinity.nextPrefixBytes(0); bytes <= 4 * tokens; bytes = Affinity.nextPrefixBytes(bytes)) {
            long text = bytes <= 4 * systemTokens ? -1 : conversation;
            prefixes.add(new Affinity.Prefix(text << 32 | bytes, bytes / (4.0 * tokens)));
        }
        return new Affinity(0, prefixes);
    }
}
