package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Guesses how long a recording is, for the answers that do not say. */
final class AudioLength {
    /** 128 kbit/s, which is usual for MP3 and AAC. */
    private static final long COMPRESSED_BYTES_PER_SECOND = 16_000;

    private static final int WAV_HEADER_BYTES = 44;

    private AudioLength() {}

    /** Rounded up, as servers do. */
    static long seconds(byte[] body, int from, int to) {
        long wav = to - from > WAV_HEADER_BYTES ? wavBytesPerSecond(body, from) : 0;
        long rate = wav > 0 ? wav : COMPRESSED_BYTES_PER_SECOND;
        return (to - from - (wav > 0 ? WAV_HEADER_BYTES : 0) + rate - 1) / rate;
    }

    /** From the fields that a decoder goes by: it ignores the header's own figure. */
    private static long wavBytesPerSecond(byte[] body, int from) {
        if (!new String(body, from + 8, 8, ISO_8859_1).equals("WAVEfmt ")) {
            return 0;
        }
        ByteBuffer header = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
        return (long) header.getShort(from + 22) * header.getInt(from + 24) * header.getShort(from + 34) / 8;
    }
}
