package io.olc.llm.request;

import io.olc.llm.Bytes;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.io.CharTypes;
import tools.jackson.core.io.IOContext;
import tools.jackson.core.json.UTF8StreamJsonParser;
import tools.jackson.core.sym.ByteQuadsCanonicalizer;

/**
 * Jackson's parser, but for the two things that make a body large: it passes over strings and lists of token ids eight
 * bytes at a time, and measures them as it goes. It accepts the same JSON, given that the body is UTF-8.
 */
final class BodyParser extends UTF8StreamJsonParser {
    private static final boolean[] SHORT_ESCAPES = new boolean[256];

    static {
        "\"\\/bfnrt".chars().forEach(letter -> SHORT_ESCAPES[letter] = true);
    }

    private int measuredFrom = -1;
    private int measuredEnd;
    private int measuredBytes;

    BodyParser(
            ObjectReadContext context,
            IOContext io,
            BodyParsers factory,
            ByteQuadsCanonicalizer keys,
            byte[] body,
            int from,
            int to) {
        super(
                context,
                io,
                factory.getStreamReadFeatures(),
                factory.getFormatReadFeatures(),
                null,
                keys,
                body,
                from,
                to,
                0,
                false);
    }

    /** The size of the current string in UTF-8, found without decoding it. */
    int stringBytes() {
        measureString();
        return measuredBytes;
    }

    /** Just past the current string's closing quote. */
    int stringEnd() {
        measureString();
        return measuredEnd;
    }

    /** At a whole number, passes over some of those that follow it in a list, and returns how many. */
    int skipIntegers() {
        if (!streamReadContext().inArray()) {
            return 0;
        }
        IntegerRun run = IntegerRun.at(_inputBuffer, _inputPtr, _inputEnd);
        _inputPtr = run.end();
        return run.count();
    }

    @Override
    protected void _skipString() {
        _inputPtr = stringEnd();
        _tokenIncomplete = false;
    }

    private void measureString() {
        int from = (int) (_tokenInputTotal - _currInputProcessed);
        if (from == measuredFrom) {
            return;
        }
        byte[] body = _inputBuffer;
        int to = _inputEnd;
        int saved = 0;
        int at = Bytes.findQuoteBackslashOrControl(body, from, to);
        while (at < to - 1 && body[at] == '\\') {
            if (SHORT_ESCAPES[body[at + 1] & 0xFF]) {
                saved++;
                at += 2;
            } else {
                saved += 6 - utf8Bytes(unicodeEscape(body, at, to));
                at += 6;
            }
            if (at < to && body[at] != '\\') {
                at = Bytes.findQuoteBackslashOrControl(body, at, to);
            }
        }
        if (at == to || body[at] != '"') {
            throw badString(at);
        }
        measuredFrom = from;
        measuredEnd = at + 1;
        measuredBytes = at - from - saved;
    }

    private int unicodeEscape(byte[] body, int at, int to) {
        if (at > to - 6 || body[at + 1] != 'u') {
            throw badString(at);
        }
        int unit = hex(body[at + 2]) << 12 | hex(body[at + 3]) << 8 | hex(body[at + 4]) << 4 | hex(body[at + 5]);
        if (unit < 0) {
            throw badString(at);
        }
        return unit;
    }

    /** Negative for anything but a hexadecimal digit. */
    private static int hex(byte digit) {
        return CharTypes.charToHex(digit & 0xFF);
    }

    /** Each half of a surrogate pair counts for half of its four bytes. */
    private static int utf8Bytes(int unit) {
        if (unit < 0x80) {
            return 1;
        }
        return unit < 0x800 || Character.isSurrogate((char) unit) ? 2 : 3;
    }

    private StreamReadException badString(int at) {
        _inputPtr = at;
        return new StreamReadException(this, "A string is not closed, or has a bad escape or a control character");
    }
}
