package io.olc.app.mock.engine;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The prompt blocks that an engine need not compute again: those in use, and those that nothing has overwritten. */
final class PrefixCache {
    private final Map<Long, Integer> holders = new HashMap<>();
    /** Least recently used first. */
    private final Set<Long> idle = new LinkedHashSet<>();

    /** How many of a prompt's first blocks are here. */
    int match(List<Long> blocks) {
        int found = 0;
        while (found < blocks.size() && (holders.containsKey(blocks.get(found)) || idle.contains(blocks.get(found)))) {
            found++;
        }
        return found;
    }

    /** How many of a prompt's first blocks are in use already, and so need no more room. */
    int matchHeld(List<Long> blocks) {
        return (int) blocks.stream().takeWhile(holders::containsKey).count();
    }

    int heldBlocks() {
        return holders.size();
    }

    void hold(List<Long> blocks) {
        for (Long block : blocks) {
            idle.remove(block);
            holders.merge(block, 1, Integer::sum);
        }
    }

    /** Last block first, so that a prompt's beginning outlives its end, which is useless without it. */
    void release(List<Long> blocks) {
        for (int i = blocks.size() - 1; i >= 0; i--) {
            if (holders.compute(blocks.get(i), (block, count) -> count == 1 ? null : count - 1) == null) {
                idle.add(blocks.get(i));
            }
        }
    }

    void evictDownTo(long idleBlocks) {
        for (Iterator<Long> oldest = idle.iterator(); idle.size() > idleBlocks; oldest.remove()) {
            oldest.next();
        }
    }
}
