package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.olc.llm.Api;
import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the assistant's message out of a response as its bytes go by. For one thread at a time. */
public final class AnswerRecorder implements Framing.Listener {
    /** How much larger than the message a document or an event may be. */
    private static final int ENVELOPE_BYTES = 64 * 1024;

    /** Null for a document. */
    private final @Nullable Framing framing;

    private final ByteWindow window = new ByteWindow();
    private final long maxBytes;

    /** The document, or the data of the current event. */
    private final ByteArrayOutputStream data = new ByteArrayOutputStream();

    /** Null once the response has proved unreadable or too large. */
    private @Nullable AssistantMessage answer;

    private AnswerRecorder(AssistantMessage answer, boolean stream, long maxBytes) {
        this.answer = answer;
        this.framing = stream ? new SseFraming() : null;
        this.maxBytes = maxBytes;
    }

    /** @param maxBytes the cap on the message, not on the stream that carries it */
    public static AnswerRecorder of(Api api, boolean stream, long maxBytes) {
        return new AnswerRecorder(api.isAnthropic() ? new AnthropicMessage() : new ChatMessage(), stream, maxBytes);
    }

    /** Reads the next fragment, and leaves it as it is. */
    public void see(ByteBuf chunk) {
        for (int at = chunk.readerIndex(); at < chunk.writerIndex() && answer != null; ) {
            int size = window.load(chunk, at);
            if (framing == null) {
                onData(window.bytes(), 0, size);
            } else {
                framing.read(window.bytes(), size, this);
            }
            at += size;
        }
    }

    @Override
    public void onData(byte[] bytes, int from, int to) {
        if ((long) data.size() + to - from - ENVELOPE_BYTES > maxBytes) {
            answer = null;
        } else {
            data.write(bytes, from, to - from);
        }
    }

    @Override
    public void onDone() {
        // The marker is no JSON, but the lines before it in its event may be.
        String text = data.toString(UTF_8);
        data.reset();
        data.writeBytes(text.substring(0, Math.max(0, text.lastIndexOf("[DONE]")))
                .strip()
                .getBytes(UTF_8));
    }

    /**
     * The message as the API takes it back in a later request; null if it is unreadable, an error, or over the cap. Ask
     * once the answer is complete.
     */
    public byte @Nullable [] message() {
        if (framing == null) {
            onEventEnd(0);
        } else {
            framing.end(this);
        }
        try {
            JsonNode message = answer == null ? null : answer.message();
            byte[] json = message == null ? null : AssistantMessage.JSON.writeValueAsBytes(message);
            return json == null || json.length > maxBytes ? null : json;
        } catch (JacksonException e) {
            return null;
        }
    }

    @Override
    public void onEventEnd(int end) {
        AssistantMessage reading = answer;
        if (reading == null || data.size() == 0) {
            return;
        }
        try {
            JsonNode value = AssistantMessage.JSON.readTree(data.toByteArray());
            if (framing != null) {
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
        data.reset();
    }
}
