package io.olc.pool.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.netty.Connection;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpClient;

/** A machine cannot vanish on loopback, so this reads back what the kernel was told. */
class KeepaliveTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theKernelGivesUpOnASilentMachineAfterAMinute(boolean preferNative) throws IOException {
        LoopResources loops = LoopResources.create("keepalive", 1, true);
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Connection connection = TcpClient.newConnection()
                    .runOn(loops, preferNative)
                    .remoteAddress(server::getLocalSocketAddress)
                    .connectNow();
            Keepalive.switchOn(connection.channel());
            assertThat(connection.channel().config().getOption(ChannelOption.SO_KEEPALIVE))
                    .isTrue();
            assertThat(secondsToGiveUp(connection.channel())).isEqualTo(60);
            connection.disposeNow();
        } finally {
            loops.dispose();
        }
    }

    private static int secondsToGiveUp(Channel channel) {
        if (channel.config() instanceof EpollSocketChannelConfig linux) {
            return Math.max(linux.getTcpKeepIdle() + linux.getTcpKeepIntvl(), linux.getTcpUserTimeout() / 1000);
        }
        int idle = channel.config().getOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE));
        int interval = channel.config().getOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL));
        return idle + interval * channel.config().getOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT));
    }
}
