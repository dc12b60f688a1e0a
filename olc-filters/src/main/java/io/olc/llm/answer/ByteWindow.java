package io.olc.llm.answer;

import io.netty.buffer.ByteBuf;

/** Shows a buffer a piece at a time as an array, which is faster to scan than the buffer's checked accessors. */
final class ByteWindow {
    private static final int MIN_BYTES = 512;
    private static final int MAX_BYTES = 4096;

    private byte[] bytes = {};

    /** Loads the piece that begins at {@code index}, and returns its size. */
    int load(ByteBuf buffer, int index) {
        int size = Math.min(buffer.writerIndex() - index, MAX_BYTES);
        if (bytes.length < size) {
            bytes = new byte[Math.min(MAX_BYTES, Math.max(size, Math.max(MIN_BYTES, 2 * bytes.length)))];
        }
        buffer.getBytes(index, bytes, 0, size);
        return size;
    }

    byte[] bytes() {
        return bytes;
    }
}
