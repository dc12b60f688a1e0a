package io.olc.usage;

import io.netty.util.collection.LongObjectHashMap;

/** The calls that logs have shown so far, by 64 bits of their ids, which are random. For one thread. */
final class SeenCalls {
    /** With room for the table to grow. */
    static final int HEAP_BYTES_EACH = 128;

    private final LongObjectHashMap<Boolean> seen = new LongObjectHashMap<>();
    private final long capacity;
    private long forgotten;

    SeenCalls(long capacity) {
        this.capacity = capacity;
    }

    /** False if the call was added before. */
    boolean add(String requestId) {
        long digest = 0;
        for (int i = 0; i < requestId.length(); i++) {
            digest = (digest + requestId.charAt(i)) * 0x9E3779B97F4A7C15L;
            digest ^= digest >>> 29;
        }
        if (seen.size() < capacity) {
            return seen.put(digest, Boolean.TRUE) == null;
        }
        if (seen.containsKey(digest)) {
            return false;
        }
        forgotten++;
        return true;
    }

    /** Calls for which there was no room, and whose repeats therefore pass. */
    long forgotten() {
        return forgotten;
    }
}
