package io.olc.pool.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpContentDecompressor;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import io.olc.pool.http.BackendListener.Failure;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One keep-alive connection, carrying one request at a time. To be used on its event loop only. */
public final class BackendConnection extends ChannelInboundHandlerAdapter {
    /** vLLM and llama.cpp close idle connections at 5 s; a request that crossed their close would be lost. */
    private static final Duration MAX_IDLE = Duration.ofSeconds(4);

    /** Netty copies each write to direct memory, on the loop, and holds the copy until the socket has taken it. */
    private static final int MAX_WRITE_BYTES = 128 * 1024;

    /** What one read of a compressed answer may grow to. */
    private static final int MAX_INFLATED_BYTES = 8 << 20;

    private final Channel channel;
    private final Deque<BackendConnection> idle;
    private final Deadline deadline;
    private @Nullable BackendListener listener;
    private boolean sent;
    private boolean answering;
    private boolean reusable;

    BackendConnection(Channel channel, Deque<BackendConnection> idle) {
        this.channel = channel;
        this.idle = idle;
        this.deadline = new Deadline(channel.eventLoop(), () -> fail(Failure.TIMED_OUT));
    }

    public void send(FullHttpRequest request, Duration timeout, BackendListener responseListener) {
        begin(timeout, responseListener);
        if (request.content().readableBytes() <= MAX_WRITE_BYTES) {
            sendLast(request);
        } else {
            channel.write(new DefaultHttpRequest(
                    request.protocolVersion(), request.method(), request.uri(), request.headers()));
            sendInPieces(request.content());
        }
    }

    /**
     * Sends a request whose body goes on. The timeout holds for each write, and then for the answer.
     *
     * @param more is subscribed to whenever the socket has taken a piece, and signals on this loop; empty at the end
     */
    public void send(FullHttpRequest start, Mono<byte[]> more, Duration timeout, BackendListener responseListener) {
        begin(timeout, responseListener);
        channel.write(new DefaultHttpRequest(start.protocolVersion(), start.method(), start.uri(), start.headers()));
        sendAndAsk(start.content(), more, timeout);
    }

    private void begin(Duration timeout, BackendListener responseListener) {
        listener = responseListener;
        sent = false;
        answering = false;
        deadline.setIn(timeout);
    }

    private void sendAndAsk(ByteBuf piece, Mono<byte[]> more, Duration timeout) {
        channel.writeAndFlush(new DefaultHttpContent(piece)).addListener(write -> {
            if (write.isSuccess() && listener != null) {
                if (!answering) {
                    deadline.clear();
                }
                more.singleOptional().filter(next -> listener != null).subscribe(next -> {
                    if (!answering) {
                        deadline.setIn(timeout);
                    }
                    next.ifPresentOrElse(
                            bytes -> sendAndAsk(Unpooled.wrappedBuffer(bytes), more, timeout),
                            () -> sendLast(LastHttpContent.EMPTY_LAST_CONTENT));
                });
            }
        });
    }

    private void sendInPieces(ByteBuf body) {
        if (body.readableBytes() <= MAX_WRITE_BYTES) {
            sendLast(new DefaultLastHttpContent(body));
            return;
        }
        channel.writeAndFlush(new DefaultHttpContent(body.readRetainedSlice(MAX_WRITE_BYTES)))
                .addListener(write -> {
                    if (write.isSuccess()) {
                        // Scheduled, so that the loop polls its other sockets first.
                        channel.eventLoop().schedule(() -> sendInPieces(body), 0, TimeUnit.NANOSECONDS);
                    } else {
                        body.release();
                    }
                });
    }

    private void sendLast(LastHttpContent last) {
        // A failed write closes the channel, and that is acted on: the backend may have answered early.
        channel.writeAndFlush(last).addListener(write -> {
            sent = write.isSuccess();
            if (sent && listener != null) {
                listener.onSent();
            }
        });
    }

    /** Fails the response unless this is called again in time. */
    public void expectMoreWithin(Duration timeout) {
        deadline.setIn(timeout);
    }

    /** Stops reading, so that TCP pushes back on the backend. The backend is not to blame for the silence. */
    public void pause() {
        channel.config().setAutoRead(false);
        deadline.clear();
    }

    public void resume(Duration timeout) {
        deadline.setIn(timeout);
        channel.config().setAutoRead(true);
    }

    /** Closes the connection, which is how a backend is told to stop. The listener hears nothing more. */
    public void abort() {
        listener = null;
        deadline.cancel();
        idle.remove(this);
        channel.close();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        BackendListener current = listener;
        if (current == null
                || !(message instanceof HttpObject http)
                || http.decoderResult().isFailure()) {
            ReferenceCountUtil.release(message);
            fail(Failure.BROKEN);
        } else if (message instanceof HttpResponse head) {
            if (head.status().codeClass() != HttpStatusClass.INFORMATIONAL) {
                onHead(context, head, current);
            }
        } else if (message instanceof HttpContent content) {
            onContent(content, current);
        }
    }

    private void onHead(ChannelHandlerContext context, HttpResponse head, BackendListener current) {
        if (head.headers().contains(HttpHeaderNames.CONTENT_ENCODING)
                && channel.pipeline().get(HttpContentDecompressor.class) == null) {
            // It was asked not to compress. Few do all the same, so only their connections pay for a decoder.
            channel.pipeline().addBefore(context.name(), null, new HttpContentDecompressor(MAX_INFLATED_BYTES));
            channel.pipeline().context(HttpClientCodec.class).fireChannelRead(head);
            return;
        }
        answering = true;
        reusable = HttpUtil.isKeepAlive(head) && !closesUnannounced(head);
        current.onHead(head);
    }

    private void onContent(HttpContent content, BackendListener current) {
        if (content.content().isReadable()) {
            current.onContent(content.content());
        } else {
            content.release();
        }
        if (content instanceof LastHttpContent && answering && listener != null) {
            if (reusable && sent && channel.isActive()) {
                listener = null;
                resume(MAX_IDLE);
                idle.push(this);
            } else {
                abort();
            }
            current.onEnd();
        }
    }

    /** Uvicorn offers keep-alive with an error and then closes, and llama.cpp does so with a stream. */
    private static boolean closesUnannounced(HttpResponse head) {
        return head.status().code() >= 400
                || (head.headers().contains(HttpHeaderNames.SERVER, "llama.cpp", true)
                        && HttpUtil.isTransferEncodingChunked(head));
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (listener != null) {
            listener.onReadComplete();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        onLost();
        context.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        onLost();
    }

    private void onLost() {
        fail(sent || answering ? Failure.BROKEN : Failure.NOT_SENT);
    }

    private void fail(Failure failure) {
        BackendListener current = listener;
        abort();
        if (current != null) {
            current.onFailure(failure);
        }
    }
}
