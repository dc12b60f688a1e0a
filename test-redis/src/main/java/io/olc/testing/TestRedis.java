package io.olc.testing;

import static io.olc.testing.RedisServer.ADMIN_PASSWORD;
import static io.olc.testing.RedisServer.HOST;
import static io.olc.testing.RedisServer.waitUntil;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SslOptions;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolVersion;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real Redis on loopback: one server, a cluster, or a master and its replica under a Sentinel. */
public final class TestRedis implements AutoCloseable {
    /** The password of the ACL user {@code olc}. */
    public static final String PASSWORD = "olc-secret";

    /** What the manual says that the user needs. */
    public static final String PERMISSIONS =
            "~olc:* +@read +@write -@dangerous +eval +evalsha +time +ping +select +info +cluster|slots +asking";

    private static final String GROUP = "olc";

    public enum Option {
        /** TLS only; {@link TestRedis#ca()} is the certificate. */
        TLS,
        /** The URL and the certificate have the name localhost, while servers announce their addresses. */
        NAMED,
        /** The URL names a user with no more than the gateway's permissions. */
        ACL
    }

    private final RedisClient client = RedisClient.create();
    private final List<String> settings = new ArrayList<>();
    private final List<RedisServer> servers = new ArrayList<>();
    private final List<RedisServer> masters = new CopyOnWriteArrayList<>();
    private final Path directory;
    private final boolean acl;
    private final boolean named;
    private final @Nullable SelfSigned tls;
    private @Nullable RedisServer sentinel;
    private boolean cluster;

    private TestRedis(Option... options) {
        try {
            directory = Files.createTempDirectory("olc-redis");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        acl = List.of(options).contains(Option.ACL);
        named = List.of(options).contains(Option.NAMED);
        tls = List.of(options).contains(Option.TLS)
                ? SelfSigned.create(directory, named ? "dns:localhost" : "ip:" + HOST)
                : null;
        var admin = ClientOptions.builder().autoReconnect(false).protocolVersion(ProtocolVersion.RESP2);
        if (tls != null) {
            admin.sslOptions(SslOptions.builder()
                    .trustManager(InsecureTrustManagerFactory.INSTANCE)
                    .build());
            settings.addAll(List.of(
                    "tls-cert-file " + tls.certificate(),
                    "tls-key-file " + tls.key(),
                    "tls-ca-cert-file " + tls.certificate(),
                    "tls-auth-clients no",
                    "tls-replication yes",
                    "tls-cluster yes"));
        }
        client.setOptions(admin.build());
    }

    public static TestRedis standalone(Option... options) {
        TestRedis redis = new TestRedis(options);
        redis.masters.add(redis.startDataServer());
        return redis;
    }

    /** Masters with equal shares of the slots. The others keep serving while one is down. */
    public static TestRedis cluster(int shards, Option... options) {
        TestRedis redis = new TestRedis(options);
        redis.cluster = true;
        redis.settings.addAll(List.of("cluster-enabled yes", "cluster-require-full-coverage no"));
        for (int shard = 0; shard < shards; shard++) {
            RedisServer master = redis.startDataServer();
            master.commands().clusterSetConfigEpoch(shard + 1);
            master.commands()
                    .clusterAddSlots(IntStream.range(0, SlotHash.SLOT_COUNT)
                            .filter(slot -> shardOf(slot, shards) == redis.masters.size())
                            .toArray());
            redis.join(master);
            redis.masters.add(master);
        }
        redis.awaitCluster();
        return redis;
    }

    /** Stands in for a managed Redis that hides its shards: it tells its user of no slots, and yet enforces them. */
    public static TestRedis slotEnforcing() {
        TestRedis redis = cluster(1, Option.ACL);
        redis.commands().aclSetuser("olc", AclSetuserArgs.Builder.removeCommand(CommandType.CLUSTER));
        return redis;
    }

    public static TestRedis sentinel(Option... options) {
        TestRedis redis = standalone(options);
        RedisServer replica = redis.startDataServer();
        replica.commands().replicaof(HOST, redis.port());
        awaitSync(replica);
        List<String> watch = new ArrayList<>(List.of(
                "sentinel monitor " + GROUP + " " + HOST + " " + redis.port() + " 1",
                "sentinel down-after-milliseconds " + GROUP + " 1500",
                "sentinel failover-timeout " + GROUP + " 3000"));
        if (redis.acl) {
            watch.add("sentinel auth-pass " + GROUP + " " + ADMIN_PASSWORD);
        }
        RedisServer sentinel = redis.start(watch);
        redis.sentinel = sentinel;
        waitUntil(
                "Sentinel knows the replica",
                () -> sentinel.sentinel("replicas", GROUP).toString().contains("master-link-status, ok"));
        return redis;
    }

    public String url() {
        return sentinel == null ? url("", port()) : url("-sentinel", sentinel.port()) + "#" + GROUP;
    }

    /** The URL of a standalone server by way of a relay to {@link #port()}. */
    public String url(Relay relay) {
        return url("", relay.port());
    }

    private String url(String kind, int port) {
        return (tls == null ? "redis" : "rediss") + kind + "://" + (acl ? "olc:" + PASSWORD + "@" : "")
                + (named ? "localhost" : HOST) + ":" + port;
    }

    public @Nullable Path ca() {
        return tls == null ? null : tls.certificate();
    }

    /** The first master's port. */
    public int port() {
        return masters.get(0).port();
    }

    /** An administrator's connection to the first master. */
    public RedisCommands<String, String> commands() {
        return masters.get(0).commands();
    }

    public List<RedisServer> masters() {
        return List.copyOf(masters);
    }

    public RedisServer masterOf(String key) {
        return masters.get(shardOf(SlotHash.getSlot(key), masters.size()));
    }

    /** Kills every master. */
    public void kill() {
        masters.forEach(RedisServer::kill);
    }

    /** Brings every master back empty, killing it first if it runs. */
    public void restart() {
        masters.forEach(RedisServer::restart);
        if (cluster) {
            awaitCluster();
        }
    }

    /** Kills the first master, and returns once its replica has taken its place. Sentinel has one replica to spend. */
    public void failover() {
        if (cluster) {
            failOverShard();
        } else {
            RedisServer watcher = watcher();
            awaitCaughtUp(servers.get(1));
            kill();
            awaitPromotion(watcher);
        }
    }

    /** Has Sentinel promote the replica while the old master still takes writes. */
    public void handOver() {
        awaitCaughtUp(servers.get(1));
        watcher().sentinel("failover", GROUP);
        awaitPromotion(watcher());
    }

    /** Has Sentinel choose the replica, which refuses to be promoted. Sentinel gives up after 3 s. */
    public void failToHandOver() {
        servers.get(1)
                .commands()
                .aclSetuser(
                        "default",
                        AclSetuserArgs.Builder.removeCommand(CommandType.SLAVEOF)
                                .removeCommand(CommandType.REPLICAOF));
        watcher().sentinel("failover", GROUP);
    }

    @Override
    public void close() {
        servers.forEach(RedisServer::kill);
        client.shutdown(Duration.ZERO, Duration.ofSeconds(2));
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private RedisServer watcher() {
        return Objects.requireNonNull(sentinel, "This Redis has no Sentinel");
    }

    private void awaitPromotion(RedisServer watcher) {
        RedisServer heir = servers.get(1);
        waitUntil(
                "Sentinel promotes the replica",
                () -> watcher.sentinel("get-master-addr-by-name", GROUP).contains(String.valueOf(heir.port())));
        masters.set(0, heir);
    }

    private void failOverShard() {
        RedisServer heir = startDataServer();
        String master = commands().clusterMyId();
        String heirId = heir.commands().clusterMyId();
        join(heir);
        waitUntil("the replica follows its master", () -> heir.commands().clusterReplicate(master) != null);
        awaitSync(heir);
        for (RedisServer each : masters) {
            waitUntil(
                    "the cluster knows the replica",
                    () -> each.commands().clusterNodes().contains(heirId));
        }
        awaitCaughtUp(heir);
        masters.set(0, heir).kill();
        heir.commands().clusterFailover(false, true);
        awaitCluster();
    }

    private void join(RedisServer server) {
        masters.forEach(master -> server.commands().clusterMeet(HOST, master.port()));
    }

    private void awaitCluster() {
        for (RedisServer master : masters) {
            waitUntil("the cluster is whole", () -> {
                String info = master.commands().clusterInfo();
                return info.contains("cluster_state:ok")
                        && info.contains("cluster_slots_assigned:" + SlotHash.SLOT_COUNT);
            });
        }
    }

    private static void awaitSync(RedisServer replica) {
        waitUntil(
                "the replica has synced",
                () -> replica.commands().info("replication").contains("master_link_status:up"));
    }

    private void awaitCaughtUp(RedisServer replica) {
        long written = offset(masters.get(0));
        waitUntil("the replica has every write so far", () -> offset(replica) >= written);
    }

    private static long offset(RedisServer server) {
        return Long.parseLong(
                server.commands().info("replication").replaceFirst("(?s).*master_repl_offset:(\\d+).*", "$1"));
    }

    private static int shardOf(int slot, int shards) {
        return slot * shards / SlotHash.SLOT_COUNT;
    }

    private RedisServer startDataServer() {
        return start(
                acl
                        ? List.of(
                                "requirepass " + ADMIN_PASSWORD,
                                "masterauth " + ADMIN_PASSWORD,
                                "user olc on >" + PASSWORD + " " + PERMISSIONS)
                        : List.of());
    }

    private RedisServer start(List<String> own) {
        RedisServer server = new RedisServer(
                client,
                directory,
                tls != null,
                Stream.concat(settings.stream(), own.stream()).toList());
        servers.add(server);
        server.restart();
        return server;
    }
}
