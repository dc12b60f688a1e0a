package io.olc.proxy.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufHolder;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.netty.Connection;

/**
 * Says when the last byte of an answer that the framework relays is about to go. The framework completes later, and by
 * then a client that has it all may have closed its connection or begun its next call.
 */
public final class LastByteWatch extends ChannelOutboundHandlerAdapter {
    private final Runnable onLastByte;
    private long bytesLeft = Long.MAX_VALUE;

    private LastByteWatch(Runnable onLastByte) {
        this.onLastByte = onLastByte;
    }

    /** Until the request ends. {@code onLastByte} may run more than once. */
    public static void install(ServerHttpRequest request, Runnable onLastByte) {
        ServerHttpRequestDecorator.<Connection>getNativeRequest(request).addHandlerLast(new LastByteWatch(onLastByte));
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (!(message instanceof HttpResponse head && head.status().codeClass() == HttpStatusClass.INFORMATIONAL)) {
            count(message);
        }
        context.write(message, promise);
    }

    private void count(Object message) {
        if (message instanceof HttpResponse head) {
            int status = head.status().code();
            bytesLeft = status == 204 || status == 304 ? 0 : HttpUtil.getContentLength(head, Long.MAX_VALUE);
        }
        if (message instanceof ByteBuf bytes) {
            bytesLeft -= bytes.readableBytes();
        } else if (message instanceof ByteBufHolder holder) {
            bytesLeft -= holder.content().readableBytes();
        }
        if (bytesLeft <= 0 || message instanceof LastHttpContent) {
            onLastByte.run();
        }
    }
}
