package io.olc.llm.request;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.olc.llm.Bytes;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;

/** Walks a request body token by token, knows each token's place, and reads scalars as leniently as vLLM does. */
final class BodyCursor implements AutoCloseable {
    private static final BodyParsers JSON = new BodyParsers();
    private static final Pattern QUOTED_INTEGER = Pattern.compile("[+-]?\\d++(?:_\\d++)*+(?:\\.0*+)?");

    private final int start;
    private final BodyParser parser;

    BodyCursor(byte[] body) {

        boolean byteOrderMark =
                body.length >= 3 && body[0] == (byte) 0xEF && body[1] == (byte) 0xBB && body[2] == (byte) 0xBF;
        this.start = byteOrderMark ? 3 : 0;
        this.parser = (BodyParser) JSON.createParser(ObjectReadContext.empty(), body, start, body.length - start);
    }

    static RefusedException invalid(String message) {
        return Refusal.of(ErrorCode.INVALID_REQUEST, message).toException();
    }

    /** Jackson accepts overlong forms, so a key could mean one thing here and another to a backend. */
    static boolean isUtf8(byte[] body) {
        ByteBuf buffer = Unpooled.wrappedBuffer(body);
        // Stretch by stretch, so that one curly quote does not slow all the English after it.
        int from = Bytes.findNonAscii(body, 0, body.length);
        while (from < body.length) {
            int to = Bytes.findAsciiWord(body, from, body.length);
            if (!ByteBufUtil.isText(buffer, from, to - from, StandardCharsets.UTF_8)) {
                return false;
            }
            from = Bytes.findNonAscii(body, to, body.length);
        }
        return true;
    }

    /** Moves to the next token; {@link JsonToken#NOT_AVAILABLE} past the last. */
    JsonToken next() {
        JsonToken token = parser.nextToken();
        return token == null ? JsonToken.NOT_AVAILABLE : token;
    }

    /** Moves to the object's next key; null at its end. */
    @Nullable
    String nextKey() {
        return parser.nextName();
    }

    /** Moves to the array's next element; false at its end. */
    boolean nextElement() {
        return next() != JsonToken.END_ARRAY;
    }

    JsonToken token() {
        return parser.currentToken();
    }

    void skipValue() {
        parser.skipChildren();
    }

    int tokenStart() {
        return start + (int) parser.currentTokenLocation().getByteOffset();
    }

    /** Just past the value whose last token is the current one. */
    int valueEnd() {
        return token() == JsonToken.VALUE_STRING ? parser.stringEnd() : tokenStart() + parser.getStringLength();
    }

    /** The size of the current string in UTF-8, found without decoding it. */
    int stringBytes() {
        return parser.stringBytes();
    }

    /** At a whole number, passes over some of those that follow it in a list, and returns how many. */
    int skipIntegers() {
        return parser.skipIntegers();
    }

    /** The current scalar as text, or null if it is a string of more than {@code maxBytes}. */
    @Nullable
    String text(int maxBytes) {
        return token() == JsonToken.VALUE_STRING && stringBytes() > maxBytes ? null : parser.getString();
    }

    /** The current value as a whole number, saturating. */
    long wholeNumber(String field) {
        double value = switch (token()) {
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
            case VALUE_TRUE -> 1;
            case VALUE_FALSE -> 0;
            case VALUE_STRING -> quotedInteger();
            default -> Double.NaN;
        };
        if (value != Math.rint(value)) {
            throw invalid("'" + field + "' must be a whole number.");
        }
        return (long) value;
    }

    private double quotedInteger() {
        String text = shortText().strip();
        return QUOTED_INTEGER.matcher(text).matches() ? Double.parseDouble(text.replace("_", "")) : Double.NaN;
    }

    /** The current value as a boolean. */
    boolean flag(String field) {
        double value = switch (token()) {
            case VALUE_TRUE -> 1;
            case VALUE_FALSE -> 0;
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
            case VALUE_STRING ->
                switch (shortText().toLowerCase(Locale.ROOT)) {
                    case "true", "t", "yes", "y", "on", "1" -> 1;
                    case "false", "f", "no", "n", "off", "0" -> 0;
                    default -> Double.NaN;
                };
            default -> Double.NaN;
        };
        if (value != 0 && value != 1) {
            throw invalid("'" + field + "' must be true or false.");
        }
        return value == 1;
    }

    /** The current string, or "" if it is too long to be a number or a keyword. */
    String shortText() {
        String text = text(LlmRequest.MAX_NUMBER_DIGITS);
        return text == null ? "" : text;
    }

    @Override
    public void close() {
        parser.close();
    }
}
