package io.olc.llm;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the assistant's message out of a response as its bytes go by. For one thread at a time. */
public final class AnswerRecorder {
    /** How much larger than the message a document or an event may be. */
    private static final int ENVELOPE_BYTES = 64 * 1024;

    private static final String DATA = "data:";

    private final boolean stream;
    private final long maxBytes;

    /** The document, or the current line of a stream. */
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();

    /** The data of the current event. */
    private final ByteArrayOutputStream data = new ByteArrayOutputStream();

    /** Null once the response has proved unreadable or too large. */
    private @Nullable Answer answer;

    private AnswerRecorder(Answer answer, boolean stream, long maxBytes) {
        this.answer = answer;
        this.stream = stream;
        this.maxBytes = maxBytes;
    }

    /** @param maxBytes the cap on the message, not on the stream that carries it */
    public static AnswerRecorder of(Api api, boolean stream, long maxBytes) {
        return new AnswerRecorder(api.isAnthropic() ? new MessagesAnswer() : new ChatAnswer(), stream, maxBytes);
    }

    /** Reads the next fragment, and leaves it as it is. */
    public void see(ByteBuf chunk) {
        int at = chunk.readerIndex();
        while (at < chunk.writerIndex() && answer != null) {
            int newline = stream ? chunk.indexOf(at, chunk.writerIndex(), (byte) '\n') : -1;
            int size = (newline < 0 ? chunk.writerIndex() : newline) - at;
            if ((long) held.size() + data.size() + size - ENVELOPE_BYTES > maxBytes) {
                answer = null;
                return;
            }
            held.writeBytes(ByteBufUtil.getBytes(chunk, at, size));
            if (newline >= 0) {
                endLine();
            }
            at += size + 1;
        }
    }

    /**
     * The message as the API takes it back in a later request; null if it is unreadable, an error, or over the cap. Ask
     * once the answer is complete.
     */
    public byte @Nullable [] message() {
        if (stream) {
            endLine();
            read(data);
        } else {
            read(held);
        }
        try {
            JsonNode message = answer == null ? null : answer.message();
            byte[] json = message == null ? null : Answer.JSON.writeValueAsBytes(message);
            return json == null || json.length > maxBytes ? null : json;
        } catch (JacksonException e) {
            return null;
        }
    }

    private void endLine() {
        byte[] line = held.toByteArray();
        held.reset();
        int length = line.length > 0 && line[line.length - 1] == '\r' ? line.length - 1 : line.length;
        if (length == 0) {
            read(data);
        } else if (Bytes.startWith(line, length, DATA)
                && !Bytes.spell(line, length, "data: [DONE]")
                && !Bytes.spell(line, length, "data:[DONE]")) {
            data.write(line, DATA.length(), length - DATA.length());
        }
    }

    private void read(ByteArrayOutputStream json) {
        Answer reading = answer;
        if (reading == null || json.size() == 0) {
            return;
        }
        try {
            JsonNode value = Answer.JSON.readTree(json.toByteArray());
            if (stream) {
                reading.readEvent(value);
            } else {
                reading.readDocument(value);
            }
            if (value.hasNonNull("error") || reading.size > maxBytes) {
                answer = null;
            }
        } catch (JacksonException e) {
            answer = null;
        }
        json.reset();
    }
}
