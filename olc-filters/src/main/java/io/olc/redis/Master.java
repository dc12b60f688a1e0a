package io.olc.redis;

import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.olc.model.Clock;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** One master: its connection, and a breaker that any failure opens and a timely heartbeat closes. */
final class Master {
    private static final Logger log = LoggerFactory.getLogger(Master.class);
    private static final Pattern EVICTING =
            Pattern.compile("(?s)\\bmaxmemory:[1-9].*\\bmaxmemory_policy:(allkeys\\S+)");

    private enum State {
        NEW,
        UP,
        DOWN,
        RETIRED
    }

    private final Connector connector;
    private final RedisAddress endpoint;
    private final String replica;
    private final Consumer<HeartbeatReply> onHeartbeat;
    private final Runnable onRecovery;
    private final RedisClock clock = new RedisClock(Clock.SYSTEM);
    private final Set<String> sentScripts = new HashSet<>();
    private volatile State state = State.NEW;
    private volatile @Nullable String misconfiguration;
    private byte[][] heartbeatKey = {};
    private @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private boolean beating;
    private boolean policyChecked;

    Master(
            Connector connector,
            RedisAddress endpoint,
            String replica,
            Consumer<HeartbeatReply> onHeartbeat,
            Runnable onRecovery) {
        this.connector = connector;
        this.endpoint = endpoint;
        this.replica = replica;
        this.onHeartbeat = onHeartbeat;
        this.onRecovery = onRecovery;
    }

    boolean available() {
        return state == State.UP;
    }

    /** Whether the first attempt to reach it has ended, either way. */
    boolean tried() {
        return state != State.NEW;
    }

    /** The last one since a probe passed. An outage on top does not mend it. */
    @Nullable
    String misconfiguration() {
        return misconfiguration;
    }

    Clock clock() {
        return clock;
    }

    /** Heartbeats must go to a key that this master serves. */
    void beatOn(byte[] key) {
        heartbeatKey = new byte[][] {key};
    }

    Mono<byte[]> eval(Script script, byte[][] unprefixed, byte[][] args) {
        if (connection == null) {
            return notConnected();
        }
        byte[][] keys = connector.prefixed(unprefixed);
        var commands = connection.reactive();
        if (sentScripts.add(script.sha())) {
            // To learn that Redis lacks it would cost a second round trip, which a slow Redis has no time for.
            return Mono.fromDirect(commands.<byte[]>eval(script.source(), ScriptOutputType.VALUE, keys, args));
        }
        return Mono.fromDirect(commands.<byte[]>evalsha(script.sha(), ScriptOutputType.VALUE, keys, args)
                .onErrorResume(
                        RedisNoScriptException.class,
                        missing -> commands.eval(script.source(), ScriptOutputType.VALUE, keys, args)));
    }

    /** Runs a script on a slot that is moving here. ASKING covers one command, so that one carries the source. */
    Mono<byte[]> evalRedirected(Script script, byte[][] keys, byte[][] args) {
        if (connection == null) {
            return notConnected();
        }
        connection.async().asking();
        return Mono.fromDirect(connection
                .reactive()
                .<byte[]>eval(script.source(), ScriptOutputType.VALUE, connector.prefixed(keys), args));
    }

    Optional<RedisReactiveCommands<byte[], byte[]>> commands() {
        return Optional.ofNullable(connection).map(StatefulRedisConnection::reactive);
    }

    private <T> Mono<T> notConnected() {
        return Mono.error(new RedisConnectionException("not connected to " + endpoint));
    }

    void fail(Throwable cause) {
        String wrong = Misconfiguration.in(cause);
        if (wrong != null) {
            misconfiguration = wrong;
        }
        if (state == State.UP || state == State.NEW) {
            state = State.DOWN;
            log.warn("Redis at {} is unavailable: {}", endpoint, Connector.describe(cause));
        }
    }

    /** Sends a heartbeat if one is due or the breaker is open, connecting first if need be. */
    void check(boolean due) {
        if (connection != null && !connection.isOpen()) {
            fail(new RedisConnectionException("the connection was closed"));
            disconnect();
        }
        if (beating || (available() && !due)) {
            return;
        }
        beating = true;
        Mono<?> connected = connection != null
                ? Mono.empty()
                : connector.connect(connector.dataServer(endpoint)).doOnNext(opened -> connection = opened);
        connected
                .then(Mono.defer(this::beat))
                .doFinally(signal -> beating = false)
                .subscribe(null, failure -> {
                    fail(failure);
                    // The connection may be half open, or its name may now lead to another server.
                    // A full Redis has answered, though, and can still be read and swept.
                    if (!Connector.describe(failure).contains("OOM ")) {
                        disconnect();
                    }
                });
    }

    private Mono<HeartbeatReply> beat() {
        if (state == State.RETIRED) {
            return notConnected();
        }
        long sentAt = clock.nanos();
        boolean probe = !available();
        return heartbeat(probe ? HeartbeatReply.PROBE : HeartbeatReply.SCRIPT, true)
                .map(HeartbeatReply::parse)
                .doOnNext(reply -> answered(reply, sentAt, probe));
    }

    private Mono<byte[]> heartbeat(Script script, boolean staying) {
        return connector.within(
                connector.patience(), eval(script, heartbeatKey, HeartbeatReply.args(replica, staying)));
    }

    private void answered(HeartbeatReply reply, long sentAt, boolean probe) {
        long took = clock.nanos() - sentAt;
        clock.observe(reply.serverNanos(), sentAt);
        if (probe) {
            misconfiguration = null;
        }
        onHeartbeat.accept(reply);
        checkPolicy();
        if (available()) {
            if (reply.stranger()) {
                log.warn("Redis at {} has lost its data", endpoint);
                onRecovery.run();
            }
        } else if (probe
                && state != State.RETIRED
                && took <= connector.timeout().toNanos()) {
            state = State.UP;
            log.info("Redis at {} is available", endpoint);
            onRecovery.run();
        } else if (probe && !reply.stranger()) {
            // A first heartbeat is excused: it also loads the script, and classes in this process.
            fail(new RedisConnectionException(
                    "it took " + TimeUnit.NANOSECONDS.toMillis(took) + " ms to answer, longer than redis.timeout"));
        }
    }

    private void checkPolicy() {
        if (policyChecked || connection == null) {
            return;
        }
        policyChecked = true;
        connection
                .reactive()
                .info("memory")
                .map(EVICTING::matcher)
                .filter(Matcher::find)
                .subscribe(
                        policy -> log.warn(
                                "Redis at {} has maxmemory-policy {}, so it may drop quotas and totals when full. Set it to noeviction or volatile-lru.",
                                endpoint,
                                policy.group(1)),
                        failure -> log.info(
                                "Cannot read the maxmemory-policy of Redis at {}: {}",
                                endpoint,
                                Connector.describe(failure)));
    }

    /** Takes this replica off the master's list, and disconnects once the commands sent before that are answered. */
    Mono<Void> retire() {
        state = State.RETIRED;
        return heartbeat(HeartbeatReply.SCRIPT, false)
                .onErrorComplete()
                .doOnTerminate(this::disconnect)
                .then();
    }

    private void disconnect() {
        var closing = connection;
        connection = null;
        sentScripts.clear();
        if (closing != null) {
            closing.closeAsync();
        }
    }
}
