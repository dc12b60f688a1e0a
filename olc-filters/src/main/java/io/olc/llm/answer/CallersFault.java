package io.olc.llm.answer;

import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** Reads the start of a 5xx answer, since servers give that status for some requests that they should give 400 for. */
public final class CallersFault {
    private static final int MAX_BYTES = 1024;

    private static final Pattern SIGNS = Pattern.compile(
            "context (length|size|window)|max_model_len|maximum model length|BadRequest|invalid_request|validation ?error",
            Pattern.CASE_INSENSITIVE);

    private final StringBuilder start = new StringBuilder();

    public void read(ByteBuf piece) {
        int size = Math.min(piece.readableBytes(), MAX_BYTES - start.length());
        start.append(piece.getCharSequence(piece.readerIndex(), size, StandardCharsets.ISO_8859_1));
    }

    /** Whether the answer blames the request. */
    public boolean shown() {
        return SIGNS.matcher(start).find();
    }
}
