package io.olc.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** Two checksums that the processor computes itself. It is for uses in which a collision costs only a cache miss. */
public final class RunningHash {
    private final CRC32 high = new CRC32();
    private final CRC32C low = new CRC32C();

    public RunningHash(String start) {
        byte[] bytes = start.getBytes(UTF_8);
        add(bytes, 0, bytes.length);
    }

    public void add(byte[] bytes, int from, int length) {
        high.update(bytes, from, length);
        low.update(bytes, from, length);
    }

    public long value() {
        return high.getValue() << 32 | low.getValue();
    }
}
