package io.olc.pool.http;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;

/** Hears one response, on the connection's event loop. The last call is {@link #onEnd} or {@link #onFailure}. */
public interface BackendListener {
    enum Failure {
        /** The request did not get there whole, so no work can have started. */
        NOT_SENT,
        BROKEN,
        TIMED_OUT
    }

    /** The socket has taken all of the request. */
    default void onSent() {}

    void onHead(HttpResponse head);

    /** The listener now owns the buffer. */
    void onContent(ByteBuf content);

    /** Nothing more has arrived for now: the time to flush. */
    void onReadComplete();

    void onEnd();

    void onFailure(Failure failure);
}
