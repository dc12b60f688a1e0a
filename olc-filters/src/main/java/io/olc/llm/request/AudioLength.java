package io.olc.llm.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;

/** Guesses how long a recording is, for the answers that do not say. */
final class AudioLength {
    /** 128 kbit/s, which is usual for MP3 and AAC. */
    private static final long COMPRESSED_BYTES_PER_SECOND = 16_000;

    private static final int WAV_HEADER_BYTES = 44;

    private static final int MOST_CHUNKS = 16;
    /** WAV's tags for integers, floats, A-law, µ-law and the extensible format. */
    private static final Set<Integer> UNCOMPRESSED = Set.of(1, 3, 6, 7, 0xFFFE);

    private AudioLength() {}

    /** Rounded up, as servers do. The file may reach past the end of these bytes. */
    static long seconds(byte[] body, long from, long to) {
        int held = (int) Math.min(to, body.length);
        long wav = held - from > WAV_HEADER_BYTES ? wavBytesPerSecond(body, (int) from, held) : 0;
        long rate = wav > 0 ? wav : COMPRESSED_BYTES_PER_SECOND;
        return (to - from - (wav > 0 ? WAV_HEADER_BYTES : 0) + rate - 1) / rate;
    }

    /** From the fields that a decoder goes by: it ignores the header's own figure. */
    private static long wavBytesPerSecond(byte[] body, int from, int to) {
        if (!new String(body, from + 8, 4, ISO_8859_1).equals("WAVE")) {
            return 0;
        }
        ByteBuffer header = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
        long next = from + 12L;
        for (int chunks = 0; chunks < MOST_CHUNKS && next + 24 <= to; chunks++) {
            int at = (int) next;
            if (new String(body, at, 4, ISO_8859_1).equals("fmt ")) {
                int bits = header.getShort(at + 22);
                boolean plain =
                        UNCOMPRESSED.contains(Short.toUnsignedInt(header.getShort(at + 8))) && bits <= Long.SIZE;
                return plain ? (long) header.getShort(at + 10) * header.getInt(at + 12) * bits / 8 : 0;
            }
            long size = Integer.toUnsignedLong(header.getInt(at + 4));
            next += 8 + size + (size & 1);
        }
        return 0;
    }
}
