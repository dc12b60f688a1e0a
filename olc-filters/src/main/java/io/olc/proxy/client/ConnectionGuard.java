package io.olc.proxy.client;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AttributeKey;
import io.olc.llm.ErrorBodies;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;
import reactor.netty.channel.ChannelOperations;

/**
 * Accounts for what a client's connection holds, and closes one whose head or upload has all but stopped, which reads
 * nothing of its answer, or which has long been idle. It looks now and then, because a timer for each request or write
 * would cost more than the write.
 */
final class ConnectionGuard extends ChannelInboundHandlerAdapter {
    private static final int LOOKS_PER_TIMEOUT = 4;
    private static final int MIN_UPLOAD_BYTES_PER_TIMEOUT = 1024;

    /** Longer than load balancers keep theirs, so that they close first. */
    private static final int IDLE_TIMEOUTS = 15;

    private static final int LOOKS_PER_HEAD = 2;

    /** Buffers for an answer are outside the heap, and so count for a quarter of their size. */
    private static final long UNREAD_ANSWER_BYTES = 48 * 1024;

    private static final long TLS_BYTES = 32 * 1024;
    private static final long NEW_NANOS = 10_000_000_000L;

    /** What an ordinary head comes to. */
    private static final long LIGHT_BYTES = 8 * 1024;

    private static final long GONE = -1;
    private static final AttributeKey<ConnectionGuard> KEY = AttributeKey.valueOf(ConnectionGuard.class, "guard");
    private static final Refusal NO_ROOM =
            Refusal.of(ErrorCode.OVERLOADED, "Too many connections have unfinished requests.");
    private static final Refusal SLOW_HEAD =
            Refusal.of(ErrorCode.INVALID_REQUEST, "The request's headers took too long to arrive.");

    private final Channel channel;
    private final UnownedConnections connections;
    private final RequestFootprint footprint = new RequestFootprint();
    private final AtomicLong heldBytes = new AtomicLong();
    private volatile long heldSinceNanos;

    /** The tenant of its latest call; empty until it has had one. */
    private volatile String owner = "";

    private boolean inOwnedCall;
    private boolean secure;
    private int looksInHead;
    private final Duration timeout;
    private @Nullable Future<?> looks;
    private boolean uploading;
    private boolean uploadHeldBack;
    private long uploadedBytes;
    private long lastOutput;
    private int looksWithoutUpload;
    private int looksWithoutOutput;
    private int looksIdle;

    private ConnectionGuard(Channel channel, UnownedConnections connections, Duration timeout) {
        this.channel = channel;
        this.connections = connections;
        this.timeout = timeout;
    }

    static void install(Channel channel, UnownedConnections connections, Duration timeout) {
        if (channel.pipeline().get(NettyPipeline.HttpCodec) != null) {
            ConnectionGuard guard = new ConnectionGuard(channel, connections, timeout);
            channel.attr(KEY).set(guard);
            channel.pipeline()
                    .addBefore(NettyPipeline.HttpCodec, "olc.reads", guard.new Reads())
                    .addAfter(NettyPipeline.HttpCodec, "olc.guard", guard);
        }
    }

    /** Hands the current request over to its caller's account, and returns the memory that it takes. */
    static long handOver(Channel channel, String tenant) {
        ConnectionGuard guard = channel.attr(KEY).get();
        if (guard == null) {
            return 0;
        }
        guard.owner = tenant;
        guard.inOwnedCall = true;
        guard.account();
        return guard.ownBytes();
    }

    /** While the gateway takes no more of an upload, its caller is not to blame for the pace. */
    static void holdUploadBack(Channel channel, boolean held) {
        ConnectionGuard guard = channel.attr(KEY).get();
        if (guard != null) {
            guard.uploadHeldBack = held && guard.inOwnedCall;
        }
    }

    static void requestEnded(Channel channel) {
        ConnectionGuard guard = channel.attr(KEY).get();
        if (guard != null) {
            guard.inOwnedCall = false;
            guard.uploadHeldBack = false;
            guard.footprint.requestEnded();
            guard.account();
        }
    }

    private final class Reads extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            // A WebSocket has no codec for HTTP.
            if (!(message instanceof ByteBuf read) || context.pipeline().get(NettyPipeline.HttpCodec) == null) {
                context.fireChannelRead(message);
                return;
            }
            int end = read.retain().writerIndex();
            try {
                footprint.beginRead(read.readableBytes());
                context.fireChannelRead(read);
                footprint.endRead(read, end);
            } finally {
                read.release();
            }
            account();
        }
    }

    private long ownBytes() {
        return footprint.largestHead() + (secure ? TLS_BYTES : 0);
    }

    private void account() {
        long unread = channel.isWritable() ? 0 : UNREAD_ANSWER_BYTES;
        // A little may be left of the framing of chunks, which must not make a call a candidate for eviction.
        long behind = footprint.behindCurrent() < connections.bytesPerConnection ? 0 : footprint.behindCurrent();
        long now = behind + unread + (inOwnedCall ? 0 : connections.bytesPerConnection + ownBytes());
        long before = heldBytes.get();
        if (before != now && before != GONE && heldBytes.compareAndSet(before, now)) {
            if (before == 0) {
                heldSinceNanos = System.nanoTime();
            }
            connections.changeBy(now - before);
        }
    }

    String owner() {
        return owner;
    }

    long heldBytes() {
        return Math.max(0, heldBytes.get());
    }

    boolean isNewAndLight(long nowNanos) {
        return nowNanos - heldSinceNanos < NEW_NANOS
                && heldBytes() <= connections.bytesPerConnection + (secure ? TLS_BYTES : 0) + LIGHT_BYTES;
    }

    double byteNanos(long nowNanos) {
        return (double) heldBytes() * (double) (nowNanos - heldSinceNanos);
    }

    /** On any thread. */
    void evict() {
        forget();
        channel.eventLoop().execute(() -> refuseAndClose(429, NO_ROOM));
    }

    private void forget() {
        connections.remove(this);
        connections.changeBy(-Math.max(0, heldBytes.getAndSet(GONE)));
    }

    /** The codec has no request to pair an answer with, so this one goes past it. */
    private void refuseAndClose(int status, Refusal why) {
        ChannelHandlerContext beforeCodec = channel.pipeline().context(Reads.class);
        if (footprint.inUnfinishedHead() && beforeCodec != null) {
            byte[] body = ErrorBodies.json(null, why, "");
            String head = "HTTP/1.1 " + HttpResponseStatus.valueOf(status)
                    + "\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: " + body.length
                    + "\r\n\r\n";
            beforeCodec.writeAndFlush(Unpooled.wrappedBuffer(head.getBytes(US_ASCII), body));
        }
        channel.close();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        account();
        context.fireChannelWritabilityChanged();
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        secure = channel.pipeline().get(NettyPipeline.SslHandler) != null;
        connections.add(this);
        account();
        long interval = timeout.toNanos() / LOOKS_PER_TIMEOUT;
        looks = context.executor().scheduleWithFixedDelay(this::look, interval, interval, TimeUnit.NANOSECONDS);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        forget();
        if (looks != null) {
            looks.cancel(false);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest head) {
            footprint.decoded(head);
            looksInHead = 0;
            uploading = true;
            looksWithoutUpload = 0;
            looksIdle = 0;
        }
        if (message instanceof HttpContent content) {
            footprint.decoded(content);
            uploadedBytes += content.content().readableBytes();
            uploading = !(message instanceof LastHttpContent);
        }
        context.fireChannelRead(message);
    }

    private void look() {
        looksInHead = footprint.inUnfinishedHead() ? looksInHead + 1 : 0;
        if (looksInHead > LOOKS_PER_HEAD) {
            refuseAndClose(408, SLOW_HEAD);
        }
        if (!uploading || uploadHeldBack || uploadedBytes >= MIN_UPLOAD_BYTES_PER_TIMEOUT) {
            uploadedBytes = 0;
            looksWithoutUpload = 0;
        } else {
            looksWithoutUpload++;
        }
        long output = stuckOutput(channel);
        looksWithoutOutput = output != 0 && output == lastOutput ? looksWithoutOutput + 1 : 0;
        lastOutput = output;
        looksIdle = ChannelOperations.get(channel) == null ? looksIdle + 1 : 0;
        if (looksWithoutUpload > LOOKS_PER_TIMEOUT
                || looksWithoutOutput >= LOOKS_PER_TIMEOUT
                || looksIdle > IDLE_TIMEOUTS * LOOKS_PER_TIMEOUT) {
            channel.close();
        }
    }

    /** Identifies the write that the socket has not taken, and how far it got; 0 if there is none. */
    private static long stuckOutput(Channel channel) {
        ChannelOutboundBuffer output = channel.unsafe().outboundBuffer();
        Object current = output == null ? null : output.current();
        return output == null || current == null
                ? 0
                : ((long) System.identityHashCode(current) << 32) + output.currentProgress() + 1;
    }
}
