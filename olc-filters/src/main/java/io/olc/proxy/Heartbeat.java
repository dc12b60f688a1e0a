package io.olc.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.olc.llm.answer.Meter;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.pool.http.Deadline;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Comments that keep a silent stream open behind a load balancer. The first may have to go before the backend has
 * answered; the client then has a 200, and anything but a stream has to reach it as an error event.
 */
final class Heartbeat {
    static final Refusal NO_STREAM = Refusal.of(
            ErrorCode.UPSTREAM_ERROR, "The backend did not stream its answer, and a heartbeat had begun a stream.");

    private static final String EVENT_STREAM = "text/event-stream";
    private static final int MAX_QUOTED_BYTES = 1024;

    private final Duration interval;
    private final boolean endsAtOutput;
    private final Deadline silence;
    private final ByteArrayOutputStream quoted = new ByteArrayOutputStream(0);

    private boolean promised;

    Heartbeat(EventLoop loop, Duration interval, boolean endsAtOutput, Runnable onSilence) {
        this.endsAtOutput = endsAtOutput;
        this.interval = interval;
        this.silence = new Deadline(loop, onSilence);
        putOff();
    }

    /** @param answering whether the first output is among what the client has been sent */
    void clientFed(boolean answering) {
        if (answering && endsAtOutput) {
            stop();
        } else {
            putOff();
        }
    }

    private void putOff() {
        silence.setIn(interval);
    }

    void stop() {
        silence.cancel();
    }

    /** Adds a comment to what the client is due, if one can go now. */
    boolean beat(ClientFeed client, boolean backendAnswered, @Nullable Meter meter) {
        putOff();
        if (client.behind() || (meter == null ? backendAnswered : !meter.takesComment())) {
            return false;
        }
        promised |= !backendAnswered;
        client.add(Unpooled.wrappedBuffer(": keep-alive\n\n".getBytes(US_ASCII)));
        return true;
    }

    /** A comment has brought the client the head of an answer that will not come, so the next must be a stream too. */
    void promise() {
        promised = true;
    }

    /** Whether the client was promised a stream before the backend answered. */
    boolean promised() {
        return promised;
    }

    static HttpResponse earlyHead() {
        HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
        head.headers().set(HttpHeaderNames.CONTENT_TYPE, EVENT_STREAM).set(HttpHeaderNames.CACHE_CONTROL, "no-cache");
        return head;
    }

    static ByteBuf errorEvent(LlmRequest request, Refusal why) {
        return Meter.of(request, Forwarding.PLAIN, earlyHead().headers()).errorEvent(why);
    }

    /** Takes over a piece of an answer that cannot be passed on, and keeps its beginning. */
    void quote(ByteBuf piece) {
        int bytes = Math.min(piece.readableBytes(), MAX_QUOTED_BYTES - quoted.size());
        quoted.writeBytes(ByteBufUtil.getBytes(piece, piece.readerIndex(), bytes));
        piece.release();
    }

    Refusal explain(int status) {
        ErrorCode code = status == 429
                ? ErrorCode.OVERLOADED
                : status / 100 == 4 ? ErrorCode.INVALID_REQUEST : ErrorCode.UPSTREAM_ERROR;
        return Refusal.of(code, "The backend answered " + status + " and no stream: " + quoted.toString(UTF_8));
    }
}
