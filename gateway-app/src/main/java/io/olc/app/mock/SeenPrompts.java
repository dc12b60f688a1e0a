package io.olc.app.mock;

import io.olc.app.mock.engine.Engine;
import io.olc.app.mock.engine.PrefixCache;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** What a prefix cache would report: the whole blocks at a prompt's start that came before with the same salt. */
final class SeenPrompts {
    private static final int KEPT_BLOCKS = 4_096;

    private final PrefixCache cache = new PrefixCache();

    /** Also remembers the prompt. */
    int cachedTokens(JsonNode salt, JsonNode... prompt) {
        var blocks = new Blocks(salt.hashCode());
        for (JsonNode part : prompt) {
            blocks.add(part);
        }
        int found = cache.match(blocks.ids);
        cache.hold(blocks.ids);
        cache.release(blocks.ids);
        cache.evictDownTo(KEPT_BLOCKS);
        return found * Engine.BLOCK_TOKENS;
    }

    /** A block's id is the hash of all text up to its end. It counts once a word follows, as one is always read. */
    private static final class Blocks {
        private final List<Long> ids = new ArrayList<>();
        private long hash;
        private int words;

        Blocks(long seed) {
            hash = seed;
        }

        void add(JsonNode node) {
            if (node.isString()) {
                add(node.stringValue());
            }
            node.forEach(this::add);
        }

        private void add(String text) {
            boolean inWord = false;
            for (int i = 0; i < text.length(); i++) {
                boolean letter = text.charAt(i) > ' ';
                if (letter && !inWord) {
                    beginWord();
                }
                inWord = letter;
                hash = hash * 1_000_003 + text.charAt(i);
            }
        }

        private void beginWord() {
            if (words > 0 && words % Engine.BLOCK_TOKENS == 0) {
                ids.add(hash);
            }
            words++;
        }
    }
}
