package io.olc.pool.http;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.TlsIdentity;
import java.io.UncheckedIOException;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.NettyPipeline;

/** Secures connections to a pool's https endpoints. */
public final class ClientTls {
    private final SslContext context;
    private final @Nullable String serverName;

    /** Slow, and may read the JVM's trust store: not for an event loop. */
    public ClientTls(BackendTls settings) {
        SslContextBuilder builder = SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
        if (!settings.trusted().isEmpty()) {
            builder.trustManager(settings.trusted());
        }
        TlsIdentity identity = settings.identity();
        if (identity != null) {
            builder.keyManager(identity.key(), identity.chain());
        }
        serverName = settings.serverName();
        // The JVM would not ask for a name that has no dot.
        if (serverName != null && !NetUtil.isValidIpV4Address(serverName)) {
            builder.serverName(new SNIHostName(serverName));
        }
        try {
            context = builder.build();
        } catch (SSLException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Completes once the server has proved its name. */
    Mono<Void> secure(Channel channel, String host, int port) {
        SslHandler handler = context.newHandler(channel.alloc(), serverName == null ? host : serverName, port);
        channel.pipeline().addFirst(NettyPipeline.SslHandler, handler);
        return Mono.create(sink -> handler.handshakeFuture().addListener(handshake -> {
            if (handshake.isSuccess()) {
                sink.success();
            } else {
                sink.error(handshake.cause());
            }
        }));
    }
}
