package io.olc.proxy.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandler;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.olc.pool.http.GatheredFlushes;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.NettyPipeline;
import reactor.netty.http.server.HttpServerResponse;

/**
 * Writes to the client's channel, so that a streamed event passes no reactive operator. It frames a small chunk itself:
 * between two events a connection's handlers have left the CPU's cache, and passing through them costs more than metering.
 */
final class SocketSink implements ClientSink {
    private static final int MAX_FRAMED_BYTES = 4096;
    private static final int FRAMING_BYTES = "1000\r\n\r\n".length();
    private static final int CRLF = '\r' << 8 | '\n';

    private final AbstractServerHttpResponse response;
    private final Channel channel;
    private final ByteBufAllocator allocator;
    private final ChannelPromise unwatched;
    private final Runnable flusher;
    private final Sinks.Empty<Void> ended = Sinks.empty();
    private @Nullable ChannelHandlerContext pastEncoder;
    private @Nullable Source source;

    SocketSink(AbstractServerHttpResponse response, Channel channel) {
        this.response = response;
        this.channel = channel;
        this.allocator = channel.alloc();
        this.unwatched = channel.voidPromise();
        this.flusher = GatheredFlushes.flusherOf(channel);
    }

    @Override
    public Mono<Void> open(Source answer) {
        source = answer;
        HttpServerResponse sent = response.getNativeResponse();
        return response.setComplete()
                .then(Mono.defer(() -> sent.sendHeaders().then()))
                .then(Mono.defer(() -> {
                    pastEncoder = pastEncoder(sent, channel.pipeline());
                    answer.onReady();
                    return ended.asMono();
                }));
    }

    /** Null unless the body goes in chunks, and no handler of a host application has to see them. */
    private static @Nullable ChannelHandlerContext pastEncoder(HttpServerResponse sent, ChannelPipeline pipeline) {
        boolean chunked =
                sent.responseHeaders().containsValue(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED, true);
        boolean watched = pipeline.names().stream()
                .dropWhile(name -> !name.equals(NettyPipeline.HttpCodec))
                .skip(1)
                .anyMatch(name -> !name.equals(NettyPipeline.HttpTrafficHandler)
                        && pipeline.get(name) instanceof ChannelOutboundHandler);
        return chunked && !watched ? pipeline.context(NettyPipeline.HttpCodec) : null;
    }

    @Override
    public void write(ByteBuf piece) {
        int size = piece.readableBytes();
        if (pastEncoder == null || size == 0 || size > MAX_FRAMED_BYTES) {
            channel.write(new DefaultHttpContent(piece), unwatched);
            return;
        }
        ByteBuf chunk = allocator.ioBuffer(size + FRAMING_BYTES);
        ByteBufUtil.writeAscii(chunk, Integer.toHexString(size));
        chunk.writeShort(CRLF).writeBytes(piece).writeShort(CRLF);
        piece.release();
        pastEncoder.write(chunk, unwatched);
    }

    @Override
    public boolean flush() {
        flusher.run();
        if (channel.isWritable()) {
            return true;
        }
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(drained -> {
            if (drained.isSuccess() && source != null) {
                // Later, since this may run before flush has returned.
                channel.eventLoop().execute(source::onReady);
            }
        });
        return false;
    }

    @Override
    public void end() {
        ended.tryEmitEmpty();
    }
}
