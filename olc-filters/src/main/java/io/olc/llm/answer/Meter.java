package io.olc.llm.answer;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.olc.llm.dialect.Dialect;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import org.jspecify.annotations.Nullable;

/** Counts the tokens of one 2xx response as its bytes go by. For one thread at a time. */
public sealed interface Meter permits DocumentMeter, StreamMeter {
    /** An incomplete event is held back up to this size. A larger one streams through, and is still read. */
    int MAX_HELD_BYTES = 64 * 1024;

    /** A reported count above this, below zero or with a fraction is not believed, and an estimate stands in. */
    long MAX_REPORTED_TOKENS = 1_000_000_000;

    /** Output that the backend has not counted is estimated at this many bytes of text a token. */
    int OUTPUT_BYTES_PER_TOKEN = 4;

    /**
     * Most servers stream one token an event, so an event with text is estimated as one token as long as events average
     * no more text than this. What they carry beyond it counts by {@link #OUTPUT_BYTES_PER_TOKEN}.
     */
    int ONE_TOKEN_EVENT_BYTES = 7;

    /** Where vLLM gives the usage of binary embeddings. */
    String USAGE_HEADER = "metadata";

    /**
     * A meter for the framing that the response has, whatever the request asked for.
     *
     * @param forwarding as given to {@link LlmRequest#forBackend}
     */
    static Meter of(LlmRequest request, Forwarding forwarding, HttpHeaders response) {
        String type = response.get(HttpHeaderNames.CONTENT_TYPE);
        AnswerEdits edits = new AnswerEdits(request, forwarding);
        if (isType(type, "text/event-stream")) {
            return new StreamMeter(Dialect.of(request), new SseFraming(), edits);
        }
        if (isType(type, "application/x-ndjson")) {
            return new StreamMeter(Dialect.of(request), new LineFraming(), edits);
        }
        boolean binary = !request.api().generates() && !isType(type, "application/json");
        return new DocumentMeter(request, edits, binary ? response.get(USAGE_HEADER) : null);
    }

    private static boolean isType(@Nullable String contentType, String type) {
        return contentType != null && contentType.regionMatches(true, 0, type, 0, type.length());
    }

    /** Takes ownership of a fragment, and returns what goes to the client now: usually the same buffer, maybe empty. */
    ByteBuf pass(ByteBuf chunk);

    /** Marks the clean end of the body, and returns anything held. */
    ByteBuf end();

    /** Frees anything held. May be called more than once. */
    void discard();

    boolean isStream();

    /** Whether the client may get more or fewer bytes than the backend sent. */
    boolean changesLength();

    /** The output tokens that the backend last reported. */
    long reportedOutput();

    /** How many choices the backend may still be writing. */
    long openChoices();

    /** Whether an SSE comment could be sent now, without falling inside an event. */
    boolean takesComment();

    /** Whether the model has begun to answer. Comments, pings, errors and Responses' opening events do not show it. */
    boolean sawOutput();

    /** The output tokens that the backend last reported, plus an estimate of what came since. */
    long outputSoFar();

    /**
     * Whether the stream's terminal event has passed, or the document's root has closed. After {@link #end}, a stream
     * whose choices all finished is complete too. A response can be both complete and {@link #failed}.
     */
    boolean complete();

    /** Whether the backend reported an error inside the response. */
    boolean failed();

    /** The backend's counts, or where it gave none, estimates flagged as such. Valid at any moment. */
    Usage usage(long estimatedInput);

    /**
     * Drops any held part of an event, and returns the event that makes this API's official SDKs raise.
     *
     * @throws IllegalStateException if the response is not a stream
     */
    ByteBuf errorEvent(Refusal refusal);
}
