package io.olc.filter.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;
import reactor.netty.channel.ChannelOperations;

/**
 * Closes a client's connection whose upload has all but stopped, which reads nothing of its answer, or which has long
 * been idle. It looks now and then, because a timer for each request or write would cost more than the write.
 */
public final class ConnectionGuard extends ChannelInboundHandlerAdapter {
    private static final int LOOKS_PER_TIMEOUT = 4;
    private static final int MIN_UPLOAD_BYTES_PER_TIMEOUT = 1024;

    /** Longer than load balancers keep theirs, so that they close first. */
    private static final int IDLE_TIMEOUTS = 15;

    private final Duration timeout;
    private @Nullable Future<?> looks;
    private boolean uploading;
    private long uploadedBytes;
    private long lastOutput;
    private int looksWithoutUpload;
    private int looksWithoutOutput;
    private int looksIdle;

    private ConnectionGuard(Duration timeout) {
        this.timeout = timeout;
    }

    public static void install(Channel channel, Duration timeout) {
        if (channel.pipeline().get(NettyPipeline.HttpCodec) != null) {
            channel.pipeline().addAfter(NettyPipeline.HttpCodec, "olc.guard", new ConnectionGuard(timeout));
        }
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        long interval = timeout.toNanos() / LOOKS_PER_TIMEOUT;
        looks = context.executor()
                .scheduleWithFixedDelay(() -> look(context.channel()), interval, interval, TimeUnit.NANOSECONDS);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        if (looks != null) {
            looks.cancel(false);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest) {
            uploading = true;
            looksWithoutUpload = 0;
            looksIdle = 0;
        }
        if (message instanceof HttpContent content) {
            uploadedBytes += content.content().readableBytes();
            uploading = !(message instanceof LastHttpContent);
        }
        context.fireChannelRead(message);
    }

    private void look(Channel channel) {
        if (!uploading || uploadedBytes >= MIN_UPLOAD_BYTES_PER_TIMEOUT) {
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
