package io.olc.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import io.olc.model.settings.RedisConfig;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Opens connections, all on one thread. None reconnects by itself, so no command is ever sent twice. */
final class Connector implements AutoCloseable {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(1);
    private static final Duration LEAST_PATIENCE = Duration.ofMillis(500);
    /** TLS, the password, the database and the client's name each take a round trip or two. */
    private static final int HANDSHAKE_TRIPS = 6;

    private static final int MAX_UNANSWERED_COMMANDS = 20_000;

    private final RedisURI url;
    private final Duration timeout;
    private final byte[] prefix;
    private final DefaultEventLoopGroupProvider threads = new DefaultEventLoopGroupProvider(1);
    private final EventExecutor loop;
    private final ClientResources resources;
    private final RedisClient client;
    private final List<CompletableFuture<?>> attempts = new ArrayList<>();
    private boolean closing;

    Connector(RedisConfig config) {
        url = parse(config);
        timeout = config.timeout();
        prefix = (config.prefix() + ":").getBytes(StandardCharsets.UTF_8);
        ClientOptions.Builder options = ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(MAX_UNANSWERED_COMMANDS)
                .protocolVersion(ProtocolVersion.RESP2)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(
                        SocketOptions.builder().connectTimeout(CONNECT_TIMEOUT).build());
        if (url.isSsl()) {
            options.sslOptions(SslOptions.builder()
                    .jdkSslProvider()
                    .trustManager(trust(config.ca()))
                    .build());
        }
        EventLoopGroup group = threads.allocate(Transports.eventLoopGroupClass());
        loop = group.next();
        resources = ClientResources.builder()
                .eventLoopGroupProvider(threads)
                .eventExecutorGroup(group)
                .nettyCustomizer(new CertificateName(
                        (url.getSentinels().isEmpty() ? url : url.getSentinels().get(0)).getHost()))
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .build();
        client = RedisClient.create(resources);
        client.setOptions(options.build());
    }

    RedisURI url() {
        return url;
    }

    EventExecutor loop() {
        return loop;
    }

    /** How long a call may wait. */
    Duration timeout() {
        return timeout;
    }

    /** How long the link's own commands wait before their connection counts as dead. */
    Duration patience() {
        return timeout.compareTo(LEAST_PATIENCE) > 0 ? timeout : LEAST_PATIENCE;
    }

    /** The names that Redis has for these keys. The prefix has no braces, so it moves none to another shard. */
    byte[][] prefixed(byte[][] keys) {
        byte[][] names = new byte[keys.length][];
        for (int i = 0; i < keys.length; i++) {
            names[i] = Arrays.copyOf(prefix, prefix.length + keys[i].length);
            System.arraycopy(keys[i], 0, names[i], prefix.length, keys[i].length);
        }
        return names;
    }

    /** The ways to log in to each Sentinel. The URL's credentials are the master's; it may ask for those or for none. */
    List<List<RedisURI>> sentinels() {
        return url.getSentinels().stream()
                .map(each -> new RedisAddress(each.getHost(), each.getPort()))
                .map(each -> List.of(
                        at(each).build(), at(each).withAuthentication(url).build()))
                .toList();
    }

    /** A server's address with the configured TLS settings, and no credentials. */
    private RedisURI.Builder at(RedisAddress endpoint) {
        return RedisURI.Builder.redis(endpoint.host(), endpoint.port())
                .withSsl(url)
                .withTimeout(Collections.max(List.of(CONNECT_TIMEOUT, timeout.multipliedBy(HANDSHAKE_TRIPS))));
    }

    RedisURI dataServer(RedisAddress endpoint) {
        return at(endpoint)
                .withAuthentication(url)
                .withDatabase(url.getDatabase())
                .build();
    }

    Mono<StatefulRedisConnection<byte[], byte[]>> connect(RedisURI server) {
        return open(() -> client.connectAsync(ByteArrayCodec.INSTANCE, server));
    }

    Mono<StatefulRedisPubSubConnection<String, String>> connectForEvents(RedisURI server) {
        return open(() -> client.connectPubSubAsync(StringCodec.UTF8, server));
    }

    private <C> Mono<C> open(Supplier<CompletionStage<C>> connect) {
        return Mono.fromFuture(() -> begin(connect), true).publishOn(Schedulers.fromExecutor(loop));
    }

    private <C> CompletableFuture<C> begin(Supplier<CompletionStage<C>> connect) {
        if (closing) {
            return CompletableFuture.failedFuture(new RedisConnectionException("the gateway is stopping"));
        }
        var attempt = connect.get().toCompletableFuture();
        attempts.removeIf(CompletableFuture::isDone);
        attempts.add(attempt);
        return attempt;
    }

    /** A channel that joins the loop while that shuts down is never closed, and keeps its buffer. */
    private void finishAttempts() {
        CompletableFuture<Void> finished = CompletableFuture.supplyAsync(
                        () -> {
                            closing = true;
                            return attempts.toArray(CompletableFuture<?>[]::new);
                        },
                        loop)
                .thenCompose(CompletableFuture::allOf);
        BlockingWaits.atMost(CONNECT_TIMEOUT.multipliedBy(2), finished);
    }

    <T> Mono<T> within(Duration limit, Mono<T> reply) {
        return Mono.create(sink -> reply.subscribe(new ReplyTimeout<>(sink, loop, limit)));
    }

    /** The cause of a failure, for a log. Redis echoes the arguments of an unknown command, which may be AUTH. */
    static String describe(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        String message = cause.getMessage();
        return message == null ? cause.getClass().getSimpleName() : message.replaceFirst("(?s), with args.*", "");
    }

    @Override
    public void close() {
        finishAttempts();
        client.shutdown(0, 1, TimeUnit.SECONDS);
        resources.shutdown(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(1, TimeUnit.SECONDS);
        threads.shutdown(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(1, TimeUnit.SECONDS);
    }

    @SuppressWarnings("UnusedException") // The parser's message quotes the URL, password and all.
    private static RedisURI parse(RedisConfig config) {
        try {
            return RedisURI.create(config.url().value());
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new IllegalArgumentException(
                    "redis.url is not like redis://user:password@host:6379/0 or redis-sentinel://host:26379,host:26379#master");
        }
    }

    /** Read once, here, because Lettuce would read the file on the event loop at each connect. */
    private static TrustManagerFactory trust(@Nullable Path ca) {
        try {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(ca == null ? null : certificates(ca));
            return factory;
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException("redis.ca: cannot read certificates from " + ca + ": " + e, e);
        }
    }

    private static KeyStore certificates(Path pem) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream in = Files.newInputStream(pem)) {
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("ca" + store.size(), certificate);
            }
        }
        return store;
    }
}
