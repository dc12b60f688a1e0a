package io.olc.app.server;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.olc.boot.LiveConfig;
import io.olc.model.settings.TlsIdentity;
import java.io.UncheckedIOException;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.tcp.SslProvider;

/** Gives each new connection the certificate that is in force. Only for a file with {@code tls}. */
final class ListenerTls implements NettyServerCustomizer {
    private TlsIdentity identity;
    private volatile SslProvider provider;

    ListenerTls(LiveConfig config) {
        identity = Objects.requireNonNull(config.get().config().tls());
        provider = provider(identity);
        config.onReload(
                snapshot -> renew(Objects.requireNonNull(snapshot.config().tls())));
    }

    private void renew(TlsIdentity next) {
        if (!next.equals(identity)) {
            provider = provider(next);
            identity = next;
        }
    }

    private static SslProvider provider(TlsIdentity identity) {
        try {
            SslContext context = SslContextBuilder.forServer(identity.key(), identity.chain())
                    .build();
            return SslProvider.builder().sslContext(context).build();
        } catch (SSLException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public HttpServer apply(HttpServer server) {
        return server.secure(tls -> tls.sslContext(provider.getSslContext())
                .setSniAsyncMappings((anyName, chosen) -> chosen.setSuccess(provider)));
    }
}
