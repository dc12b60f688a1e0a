package io.olc.boot;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.TimeUnit;

/** The thread that carries the gateway's own requests, apart from the loops that carry calls. */
final class ProbeLoop implements AutoCloseable {
    private final EventLoopGroup group =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("olc-probes", true), NioIoHandler.newFactory());

    ProbeLoop() throws IOException {
        // The JDK reads a file when it makes its first socket, which must not happen on an event loop.
        new Socket().close();
    }

    EventLoop get() {
        return group.next();
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }
}
