package io.olc.proxy.client;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelOutboundInvoker;
import io.netty.channel.ChannelPromise;
import reactor.netty.NettyPipeline;

/**
 * Puts an answer's flush off until the event loop has read all the sockets that are ready, and no longer. Under a flood,
 * writes that follow one another closely cost the kernel much less than the same writes between other work.
 */
public final class GatheredFlushes extends ChannelOutboundHandlerAdapter {
    private boolean due;

    private GatheredFlushes() {}

    public static void install(Channel channel) {
        if (channel.pipeline().get(NettyPipeline.HttpCodec) != null) {
            channel.pipeline().addAfter(NettyPipeline.HttpCodec, "olc.flushes", new GatheredFlushes());
        }
    }

    /** Where a flush is not put off. A stream's events gain nothing from waiting. */
    static ChannelOutboundInvoker bypass(Channel channel) {
        ChannelHandlerContext context = channel.pipeline().context(GatheredFlushes.class);
        return context == null ? channel : context;
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        if (!due) {
            due = true;
            context.executor().execute(() -> flushIfDue(context));
        }
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        flushIfDue(context);
        context.close(promise);
    }

    private void flushIfDue(ChannelHandlerContext context) {
        if (due) {
            due = false;
            context.flush();
        }
    }
}
