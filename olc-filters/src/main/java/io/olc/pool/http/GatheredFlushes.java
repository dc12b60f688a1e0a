package io.olc.pool.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import org.jspecify.annotations.Nullable;

/**
 * Puts a flush off until the event loop has read all the sockets that are ready, and no longer. Writes that follow one
 * another closely cost the kernel much less than the same writes between other work, since their reader stays awake.
 */
public final class GatheredFlushes extends ChannelOutboundHandlerAdapter {
    private static final String NAME = "olc.flushes";

    private final EventLoop loop;
    private final Runnable flushIfDue = this::flushIfDue;
    private @Nullable ChannelHandlerContext context;
    private boolean due;

    private GatheredFlushes(Channel channel) {
        loop = channel.eventLoop();
    }

    /** On the socket's side of the codec, if the channel has that. */
    public static void install(Channel channel, String codec) {
        if (channel.pipeline().get(codec) != null) {
            channel.pipeline().addBefore(codec, NAME, new GatheredFlushes(channel));
        }
    }

    /** Flushes the channel past all the handlers above this one. */
    public static Runnable flusherOf(Channel channel) {
        GatheredFlushes installed = channel.pipeline().get(GatheredFlushes.class);
        return installed == null ? channel::flush : installed::flushSoon;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
        context = added;
    }

    @Override
    public void flush(ChannelHandlerContext same) {
        flushSoon();
    }

    @Override
    public void close(ChannelHandlerContext same, ChannelPromise promise) {
        flushIfDue();
        same.close(promise);
    }

    private void flushSoon() {
        if (!due) {
            due = true;
            loop.execute(flushIfDue);
        }
    }

    private void flushIfDue() {
        if (due && context != null) {
            due = false;
            context.flush();
        }
    }
}
