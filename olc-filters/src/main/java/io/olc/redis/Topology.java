package io.olc.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds out which master serves which slots, by asking a guide: a Sentinel, a cluster node or the one server. */
final class Topology {
    private static final int TAGS_TRIED_TOGETHER = 8;

    /** The slots {@code from} to {@code to}, both included. */
    record Range(int from, int to, RedisAddress master) {}

    private final Connector connector;
    private final RedisURI url;
    private final boolean sentinel;
    private final Failovers failovers;
    private List<RedisURI> guides = new ArrayList<>();
    private int turn;
    private @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private boolean cluster;
    private volatile boolean sharded;
    private @Nullable Throwable mostTelling;

    Topology(Connector connector, Consumer<List<Range>> onFailover) {
        failovers = new Failovers(connector, successor -> onFailover.accept(whole(successor)));
        this.connector = connector;
        url = connector.url();
        sentinel = !url.getSentinels().isEmpty();
        if (!sentinel) {
            guides.add(connector.dataServer(endpoint(url)));
        }
        connector.sentinels().forEach(guides::addAll);
    }

    /** Whether one script may name only keys of one slot. */
    boolean sharded() {
        return sharded;
    }

    /** Whether a master can be replaced while it still answers. */
    boolean changes() {
        return sentinel || cluster;
    }

    /** Asks guides in turn until one answers. With {@code doubt} the last one goes last, as it may be cut off. */
    Mono<List<Range>> discover(boolean doubt) {
        if (doubt && connection != null) {
            nextGuide();
        }
        failovers.listen();
        mostTelling = null;
        return Mono.defer(this::askGuide)
                .doOnError(this::failed)
                .retry(guides.size() - 1)
                .onErrorMap(last -> Objects.requireNonNullElse(mostTelling, last));
    }

    /** One Sentinel's refusal says more than another's silence, unless it only asks for the password that comes next. */
    private void failed(Throwable failure) {
        String wrong = Misconfiguration.in(failure);
        if (mostTelling == null && wrong != null && !wrong.startsWith("NOAUTH")) {
            mostTelling = failure;
        }
        nextGuide();
    }

    private void nextGuide() {
        if (connection != null) {
            connection.closeAsync();
            connection = null;
        }
        turn = (turn + 1) % guides.size();
    }

    private Mono<List<Range>> askGuide() {
        RedisURI guide = guides.get(turn % guides.size());
        var connected = connection != null
                ? Mono.just(connection)
                : connector.connect(guide).doOnNext(opened -> connection = opened);
        return connected.flatMap(open -> sentinel ? askSentinel(open) : askServer(open, endpoint(guide)));
    }

    private Mono<List<Range>> askSentinel(StatefulRedisConnection<byte[], byte[]> open) {
        return ask(open, CommandType.SENTINEL, "get-master-addr-by-name", url.getSentinelMasterId())
                .map(reply -> {
                    if (reply.size() != 2) {
                        throw new IllegalStateException("Sentinel knows no master named " + url.getSentinelMasterId());
                    }
                    return whole(failovers.master(
                            new RedisAddress(text(reply.get(0)), Integer.parseInt(text(reply.get(1))))));
                });
    }

    private Mono<List<Range>> askServer(StatefulRedisConnection<byte[], byte[]> open, RedisAddress asked) {
        return ask(open, CommandType.CLUSTER, "SLOTS")
                .map(reply -> readSlots(reply, asked))
                .onErrorResume(
                        this::meansStandalone,
                        refusal -> trySlotsTogether(open, refusal).then(Mono.fromCallable(() -> {
                            nextGuide();
                            return whole(asked);
                        })));
    }

    /**
     * A managed Redis can hide its shards behind one endpoint, and still refuse keys of different slots. One that sends
     * keys elsewhere is a plain Cluster, which cannot be used without the slots that it withheld.
     */
    private Mono<Void> trySlotsTogether(StatefulRedisConnection<byte[], byte[]> open, Throwable withheld) {
        byte[][] keys = connector.prefixed(IntStream.range(0, TAGS_TRIED_TOGETHER)
                .mapToObj(HeartbeatReply::key)
                .toArray(byte[][]::new));
        Mono<Void> oneByOne = Flux.fromArray(keys)
                .flatMap(key -> touch(open, new byte[][] {key}))
                .onErrorMap(refusal -> Connector.describe(refusal).startsWith("MOVED"), moved -> withheld)
                .doOnComplete(() -> sharded = true)
                .then();
        return touch(open, keys)
                .onErrorResume(
                        refusal -> Connector.describe(refusal).matches("(?is).*(CROSSSLOT|same slot).*"),
                        refusal -> oneByOne);
    }

    private Mono<Void> touch(StatefulRedisConnection<byte[], byte[]> open, byte[][] keys) {
        return connector.within(
                connector.patience(),
                open.reactive().eval("return 1", ScriptOutputType.INTEGER, keys).then());
    }

    private boolean meansStandalone(Throwable failure) {
        return !cluster
                && failure instanceof RedisCommandExecutionException
                && Connector.describe(failure).matches("(?s)(ERR|NOPERM) .*");
    }

    /** Each entry is the first slot, the last, the master and then its replicas. */
    private List<Range> readSlots(List<?> reply, RedisAddress asked) {
        if (reply.isEmpty()) {
            throw new IllegalStateException("the cluster has no slots assigned");
        }
        List<Range> ranges = new ArrayList<>();
        Set<RedisAddress> members = new LinkedHashSet<>(List.of(endpoint(url)));
        for (Object each : reply) {
            List<?> entry = (List<?>) each;
            List<RedisAddress> servers = entry.stream()
                    .skip(2)
                    .map(server -> member((List<?>) server, asked))
                    .toList();
            ranges.add(new Range(number(entry.get(0)), number(entry.get(1)), servers.get(0)));
            members.addAll(servers);
        }
        guides = members.stream().map(connector::dataServer).toList();
        cluster = true;
        sharded = true;
        return ranges;
    }

    /** A member with no host is on the host that was asked. */
    private static RedisAddress member(List<?> server, RedisAddress asked) {
        String host = server.get(0) instanceof byte[] name && name.length > 0 ? text(name) : asked.host();
        return new RedisAddress(host, number(server.get(1)));
    }

    private Mono<List<Object>> ask(StatefulRedisConnection<byte[], byte[]> open, CommandType command, String... words) {
        var args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        Arrays.stream(words).forEach(args::add);
        return connector.within(
                connector.patience(),
                Mono.fromCompletionStage(
                        () -> open.async().dispatch(command, new ArrayOutput<>(ByteArrayCodec.INSTANCE), args)));
    }

    private static List<Range> whole(RedisAddress master) {
        return List.of(new Range(0, SlotHash.SLOT_COUNT - 1, master));
    }

    private static RedisAddress endpoint(RedisURI uri) {
        return new RedisAddress(uri.getHost(), uri.getPort());
    }

    private static String text(Object bulk) {
        return new String((byte[]) bulk, UTF_8);
    }

    private static int number(Object integer) {
        return ((Long) integer).intValue();
    }
}
