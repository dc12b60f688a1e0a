package io.olc.pool.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.util.AsciiString;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.NettyPipeline;
import reactor.netty.tcp.TcpClient;

/**
 * One server's connections. Reactor Netty resolves and connects them; requests then go straight through
 * Netty's codec, since a reactive HTTP client costs more than all the rest of a call.
 */
public final class Origin {
    /** vLLM describes binary embeddings in a header, with about 120 bytes for each. */
    private static final int MAX_HEADER_BYTES = 16 << 20;

    private static final String CODEC = "olc.codec";

    private final String name;
    private final AsciiString hostHeader;
    private final TcpClient client;
    private final String host;
    private final int port;
    private final @Nullable ClientTls tls;

    /** Each loop has its own, newest first, so that spare connections go idle and close. */
    private final Map<EventLoop, Deque<BackendConnection>> idle = new ConcurrentHashMap<>();

    /**
     * @param address where to connect, if it is known; the host's name is still what TLS and HTTP are told
     * @param security required if the URL is https
     */
    public Origin(URI uri, @Nullable InetAddress address, @Nullable ClientTls security) {
        tls = "https".equalsIgnoreCase(uri.getScheme()) ? Objects.requireNonNull(security) : null;
        host = uri.getHost();
        int usualPort = tls == null ? 80 : 443;
        port = uri.getPort() < 0 ? usualPort : uri.getPort();
        name = uri.getScheme() + "://" + uri.getHost() + ":" + port;
        hostHeader = new AsciiString(port == usualPort ? uri.getHost() : uri.getHost() + ":" + port);
        TcpClient any = TcpClient.newConnection();
        client = address == null
                ? any.host(uri.getHost()).port(port)
                : any.remoteAddress(() -> named(uri.getHost(), address, port));
    }

    private static InetSocketAddress named(String host, InetAddress address, int port) {
        try {
            return new InetSocketAddress(InetAddress.getByAddress(host, address.getAddress()), port);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("Not an IP address: " + address, e);
        }
    }

    public AsciiString hostHeader() {
        return hostHeader;
    }

    /** An open connection on this loop, if there is one to spare. Call it on that loop. */
    public @Nullable BackendConnection reuse(EventLoop loop) {
        return idleOn(loop).poll();
    }

    /** A new connection, delivered on the given loop. Subscribe on that loop, and do not cancel. */
    public Mono<BackendConnection> connect(EventLoop loop, int timeoutMillis) {
        // A connection keeps its subscriber, and so would keep its first call. A future forgets who waited for it.
        return Mono.fromFuture(() -> open(loop, timeoutMillis).toFuture());
    }

    private Mono<BackendConnection> open(EventLoop loop, int timeoutMillis) {
        return client.runOn(loop)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, timeoutMillis)
                .connect()
                .flatMap(connection -> {
                    BackendConnection http = speakHttp(connection.channel(), idleOn(loop));
                    return tls == null
                            ? Mono.just(http)
                            : tls.secure(connection.channel(), host, port).thenReturn(http);
                });
    }

    private Deque<BackendConnection> idleOn(EventLoop loop) {
        return idle.computeIfAbsent(loop, absent -> new ArrayDeque<>());
    }

    private static BackendConnection speakHttp(Channel channel, Deque<BackendConnection> idle) {
        HttpDecoderConfig decoding =
                new HttpDecoderConfig().setMaxHeaderSize(MAX_HEADER_BYTES).setMaxChunkSize(Integer.MAX_VALUE);
        BackendConnection connection = new BackendConnection(channel, idle);
        channel.pipeline()
                .addBefore(NettyPipeline.ReactiveBridge, CODEC, new HttpClientCodec(decoding, false, false))
                .addBefore(NettyPipeline.ReactiveBridge, "olc.backend", connection);
        GatheredFlushes.install(channel, CODEC);
        Keepalive.switchOn(channel);
        channel.config().setAutoRead(true);
        return connection;
    }

    @Override
    public String toString() {
        return name;
    }
}
