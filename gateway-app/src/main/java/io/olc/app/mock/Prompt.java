package io.olc.app.mock;

import java.util.List;

/** One prompt of a call, as the engine sees it. */
final class Prompt {
    private final int tokens;
    private final List<Long> blocks;
    private int cachedTokens;

    /** @param blocks an id for each whole block, equal where prompts are equal up to its end */
    Prompt(int tokens, List<Long> blocks) {
        this.tokens = tokens;
        this.blocks = blocks;
    }

    int tokens() {
        return tokens;
    }

    List<Long> blocks() {
        return blocks;
    }

    /** 0 until the engine has looked it up, which is before its first token. */
    int cachedTokens() {
        return cachedTokens;
    }

    void foundInCache(int tokens) {
        cachedTokens = tokens;
    }
}
