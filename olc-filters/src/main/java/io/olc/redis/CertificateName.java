package io.olc.redis;

import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import java.util.List;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

/**
 * A Cluster or Sentinel may announce bare addresses while its certificate has only the name in the URL. So a connection
 * to an address asks for that name, and the JDK then accepts a certificate for either.
 */
record CertificateName(String name) implements NettyCustomizer {
    @Override
    public void afterChannelInitialized(Channel channel) {
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        if (tls != null && isAddress(tls.engine().getPeerHost()) && !isAddress(name)) {
            SSLEngine engine = tls.engine();
            SSLParameters parameters = engine.getSSLParameters();
            parameters.setServerNames(List.of(new SNIHostName(name.replaceFirst("\\.$", ""))));
            engine.setSSLParameters(parameters);
        }
    }

    private static boolean isAddress(String host) {
        return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
    }
}
