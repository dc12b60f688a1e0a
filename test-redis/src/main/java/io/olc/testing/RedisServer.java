package io.olc.testing;

import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One {@code redis-server} or Sentinel. It keeps its port and its place in a cluster across restarts, but no data. */
public final class RedisServer {
    static final String HOST = "127.0.0.1";
    static final String ADMIN_PASSWORD = "admin-secret";
    private static final int CLUSTER_BUS_OFFSET = 10_000;

    private final int port = freePort();
    private final RedisClient client;
    private final Path directory;
    private final List<String> arguments = new ArrayList<>();
    private final RedisURI admin;
    private @Nullable Runnable killer;
    private @Nullable StatefulRedisConnection<String, String> connection;

    RedisServer(RedisClient client, Path directory, boolean tls, List<String> settings) {
        this.client = client;
        this.directory = directory;
        List<String> lines = new ArrayList<>(settings);
        lines.addAll(List.of(
                "bind " + HOST,
                "dir \"" + directory + "\"",
                "logfile " + port + ".log",
                "port " + (tls ? 0 : port),
                "tls-port " + (tls ? port : 0)));
        boolean sentinel = settings.stream().anyMatch(line -> line.startsWith("sentinel "));
        if (!sentinel) {
            lines.addAll(List.of(
                    "save \"\"",
                    "dbfilename " + port + ".rdb",
                    "cluster-config-file " + port + ".nodes",
                    "repl-diskless-sync-delay 0",
                    "enable-debug-command local"));
        }
        try {
            arguments.add(Files.write(directory.resolve(port + ".conf"), lines).toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (sentinel) {
            arguments.add("--sentinel");
        }
        RedisURI.Builder uri = RedisURI.Builder.redis(HOST, port).withSsl(tls).withTimeout(Duration.ofSeconds(10));
        if (settings.contains("requirepass " + ADMIN_PASSWORD)) {
            uri.withPassword(ADMIN_PASSWORD.toCharArray());
        }
        admin = uri.build();
    }

    public int port() {
        return port;
    }

    /** A connection with every permission. */
    public synchronized RedisCommands<String, String> commands() {
        if (connection == null || !connection.isOpen()) {
            connection = client.connect(admin);
        }
        return connection.sync();
    }

    /** As {@code kill -9}. */
    public synchronized void kill() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
        if (killer != null) {
            killer.run();
            killer = null;
        }
    }

    /** Kills the server if it runs, starts it, and waits until it answers. */
    public void restart() {
        kill();
        killer = Launcher.launch(directory, arguments);
        waitUntil("redis-server answers on port " + port, () -> commands().ping() != null);
    }

    List<Object> sentinel(String... words) {
        var args = new CommandArgs<>(StringCodec.UTF8).addValues(words);
        return commands().dispatch(CommandType.SENTINEL, new ArrayOutput<>(StringCodec.UTF8), args);
    }

    static void waitUntil(String what, Callable<Boolean> condition) {
        await(what)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(30))
                .ignoreExceptions()
                .until(condition);
    }

    /** Below the ephemeral range, so that no outgoing connection takes the port while its server is down. */
    private static int freePort() {
        while (true) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 22_000);
            if (isFree(port) && isFree(port + CLUSTER_BUS_OFFSET)) {
                return port;
            }
        }
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
