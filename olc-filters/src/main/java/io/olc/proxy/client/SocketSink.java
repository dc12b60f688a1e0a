package io.olc.proxy.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundInvoker;
import io.netty.handler.codec.http.DefaultHttpContent;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.http.server.HttpServerResponse;

/** Writes to the client's channel, so that a streamed event passes no reactive operator. */
final class SocketSink implements ClientSink {
    private final AbstractServerHttpResponse response;
    private final Channel channel;
    private final ChannelOutboundInvoker flusher;
    private final Sinks.Empty<Void> ended = Sinks.empty();
    private @Nullable Source source;

    SocketSink(AbstractServerHttpResponse response, Channel channel) {
        this.response = response;
        this.channel = channel;
        this.flusher = GatheredFlushes.bypass(channel);
    }

    @Override
    public Mono<Void> open(Source answer) {
        source = answer;
        return response.setComplete()
                .then(Mono.defer(() -> response.<HttpServerResponse>getNativeResponse()
                        .sendHeaders()
                        .then()))
                .then(Mono.defer(() -> {
                    answer.onReady();
                    return ended.asMono();
                }));
    }

    @Override
    public void write(ByteBuf piece) {
        channel.write(new DefaultHttpContent(piece), channel.voidPromise());
    }

    @Override
    public boolean flush() {
        flusher.flush();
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
