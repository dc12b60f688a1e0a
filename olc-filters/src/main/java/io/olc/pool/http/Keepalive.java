package io.olc.pool.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import jdk.net.ExtendedSocketOptions;

/**
 * Has the kernel break a connection whose other machine has acknowledged nothing for a minute. A server that is only
 * thinking still acknowledges, so this tells it from one that has lost power, which no timeout on its output can.
 */
final class Keepalive {
    private static final int PROBE_SECONDS = 15;
    private static final int PROBES = 3;

    private Keepalive() {}

    static void switchOn(Channel channel) {
        ChannelConfig config = channel.config();
        config.setOption(ChannelOption.SO_KEEPALIVE, true);
        if (config instanceof EpollSocketChannelConfig linux) {
            // No probe is sent while part of a request is unacknowledged, so that needs a timeout of its own.
            linux.setTcpKeepIdle(PROBE_SECONDS)
                    .setTcpKeepIntvl(PROBE_SECONDS)
                    .setTcpUserTimeout((1 + PROBES) * PROBE_SECONDS * 1000);
        } else {
            config.setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE), PROBE_SECONDS);
            config.setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL), PROBE_SECONDS);
            config.setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT), PROBES);
        }
    }
}
