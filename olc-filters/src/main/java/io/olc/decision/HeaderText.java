package io.olc.decision;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Reads a header's value as its sender meant it. The server gives one character for each byte. */
final class HeaderText {
    private HeaderText() {}

    /** As UTF-8 if it is that. Otherwise it stays Latin-1, which browsers and Python's {@code requests} send. */
    static String of(String value) {
        int bits = 0;
        for (int i = 0; i < value.length(); i++) {
            bits |= value.charAt(i);
        }
        // Wider characters come from an imagined request or a route's filter, and are text already.
        if (bits < 0x80 || bits > 0xff) {
            return value;
        }
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(value.getBytes(ISO_8859_1)))
                    .toString();
        } catch (CharacterCodingException notUtf8) {
            return value;
        }
    }
}
