package io.olc.redis;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.netty.util.concurrent.EventExecutor;
import io.olc.model.Clock;
import io.olc.model.settings.RedisConfig;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Runs scripts on a standalone, Sentinel or Cluster Redis, each at most once, and knows which masters are answering.
 * Keys are {@code 1:{N}:…} with N below 1,024, and it puts {@code redis.prefix} before each. All state changes on {@link #loop()}.
 *
 * <p>It keeps a plain connection to each master in place of Lettuce's cluster and Sentinel connections, so that one
 * master's connection can be judged dead and replaced without touching the others. Nor can Lettuce read a Cluster's
 * topology as the manual's ACL user, or leave a live master as Sentinel replaces it; {@code RedisTopologyTest} shows both.
 */
public final class RedisLink implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(RedisLink.class);
    private static final long TICK_MILLIS = 200;
    private static final int TICKS_PER_HEARTBEAT = 5;
    private static final int TICKS_TO_RECOUNT = 3 * TICKS_PER_HEARTBEAT;
    /** A cold process may need several attempts to get as far as being refused. */
    private static final int TICKS_OF_START_UP = 10 * TICKS_PER_HEARTBEAT;

    private static final Duration START_WAIT = Duration.ofSeconds(2);
    private static final Pattern REDIRECT = Pattern.compile("(?:MOVED|ASK) \\d+ (.+):(\\d+)");

    private final String replica = HexFormat.of().toHexDigits(new SecureRandom().nextLong(), 12);
    private final byte[] replicasKey = HeartbeatReply.key(0);
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final CompletableFuture<@Nullable Void> firstAttempt = new CompletableFuture<>();
    private final Connector connector;
    private final Scheduler scheduler;
    private final Topology topology;
    private volatile SlotMap routes = new SlotMap(List.of(), this::masterAt);
    private volatile Clock redisTime = Clock.SYSTEM;
    /** 0 until Redis has counted them. */
    private volatile int replicas;

    private volatile int assumedReplicas;
    private volatile boolean closed;
    private volatile @Nullable String misconfiguration;
    private volatile boolean startedWell;
    private @Nullable String misconfiguredGuide;
    private long ticks;
    private long recountedAt;
    private boolean discovering;
    private String discoveryFailure = "";

    /** @throws IllegalArgumentException if the URL or the CA file is unusable */
    public RedisLink(RedisConfig config) {
        connector = new Connector(config);
        scheduler = Schedulers.fromExecutor(connector.loop());
        topology = new Topology(connector, this::follow);
        assumedReplicas = config.replicas();
    }

    /** Waits briefly for the first heartbeat. If Redis is down, the link keeps trying in the background. */
    public void start() {
        loop().scheduleWithFixedDelay(this::tick, 0, TICK_MILLIS, TimeUnit.MILLISECONDS);
        BlockingWaits.atMost(START_WAIT, firstAttempt);
    }

    /** Whether the first attempt to reach Redis has ended, either way. */
    public boolean tried() {
        return firstAttempt.isDone();
    }

    /** A random id of this process. */
    public String replica() {
        return replica;
    }

    /** The last known number of live replicas, or the assumed one until Redis has been reached. At least 1. */
    public int replicas() {
        return replicas == 0 ? assumedReplicas : replicas;
    }

    public void assumeReplicas(int count) {
        assumedReplicas = count;
    }

    /** Whether keys of different tags need scripts of their own. False until first contact. */
    public boolean cluster() {
        return topology.sharded();
    }

    /** Redis's time, never ahead of it; the system's until first contact. On a cluster, that of tag 0's master. */
    public Clock clock() {
        return new Clock() {
            @Override
            public long epochMillis() {
                return redisTime.epochMillis();
            }

            @Override
            public long nanos() {
                return redisTime.nanos();
            }
        };
    }

    /** Whether the breaker of the key's master is closed. */
    public boolean available(byte[] key) {
        Master master = routes.owner(key);
        return master != null && master.available();
    }

    /** Whether any key is unavailable. */
    public boolean degraded() {
        return !routes.allAvailable();
    }

    /** What Redis refuses for a reason that will not pass, such as a wrong password; null if nothing. */
    public @Nullable String misconfiguration() {
        return misconfiguration;
    }

    /** The same, but only one that start-up met. Once this is null for a running link, it stays so. */
    public @Nullable String misconfigurationAtStart() {
        return startedWell ? null : misconfiguration;
    }

    /**
     * Runs a script on the master of its first key. The reply is a bulk string, and nil completes empty. Any failure
     * opens that master's breaker; the script may then have run, or may still run, once.
     */
    public Mono<byte[]> run(Script script, byte[][] keys, byte[][] args, Duration timeout) {
        Mono<byte[]> call = Mono.defer(() -> {
            Master master = routes.owner(keys[0]);
            if (master == null) {
                return Mono.error(new RedisConnectionException("no master is known for the key"));
            }
            Mono<byte[]> reply = master.eval(script, keys, args)
                    .onErrorResume(RedisCommandExecutionException.class, refusal -> {
                        Master target = redirectedTo(refusal);
                        return target == null ? Mono.error(refusal) : target.evalRedirected(script, keys, args);
                    });
            return connector.within(timeout, reply).doOnError(master::fail);
        });
        return Mono.defer(() -> loop().inEventLoop() ? call : call.subscribeOn(scheduler));
    }

    /** What {@link #run} puts before each key, and so what a scan finds there. */
    public String keyPrefix() {
        return new String(connector.prefixed(new byte[][] {{}})[0], StandardCharsets.UTF_8);
    }

    /** For commands that name no key, on each connected master in turn. A failure opens no breaker. */
    public <T> Flux<T> onEachMaster(Function<RedisReactiveCommands<byte[], byte[]>, Publisher<T>> read) {
        return Flux.defer(() -> Flux.fromIterable(routes.masters().stream()
                        .flatMap(master -> master.commands().stream())
                        .toList()))
                .subscribeOn(scheduler)
                .concatMap(read);
    }

    /** The one thread on which replies, timeouts and listeners arrive. */
    public EventExecutor loop() {
        return connector.loop();
    }

    /** The listener runs whenever a breaker closes, as it does on each new connection, or Redis has lost its data. */
    public void onRecovery(Runnable listener) {
        listeners.add(listener);
    }

    /** Takes this replica out of the count. It blocks briefly, so it is not for an event loop. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        Mono.defer(() -> Mono.when(routes.masters().stream().map(Master::retire).toList()))
                .subscribeOn(scheduler)
                .block();
        connector.close();
    }

    private @Nullable Master redirectedTo(Throwable refusal) {
        Matcher redirect = REDIRECT.matcher(Connector.describe(refusal));
        return redirect.matches()
                ? routes.at(new RedisAddress(redirect.group(1), Integer.parseInt(redirect.group(2))))
                : null;
    }

    private void tick() {
        if (closed) {
            return;
        }
        boolean due = ++ticks % TICKS_PER_HEARTBEAT == 0;
        routes.masters().forEach(master -> master.check(due));
        noteFirstAttempt();
        boolean degraded = degraded();
        if (!discovering && (degraded || (due && topology.changes()))) {
            discovering = true;
            topology.discover(degraded)
                    .doFinally(signal -> discovering = false)
                    .subscribe(this::discovered, this::undiscovered);
        }
    }

    private void discovered(List<Topology.Range> ranges) {
        discoveryFailure = "";
        misconfiguredGuide = null;
        follow(ranges);
    }

    private void follow(List<Topology.Range> ranges) {
        SlotMap before = routes;
        if (closed || before.follows(ranges)) {
            return;
        }
        routes = new SlotMap(
                ranges, endpoint -> Objects.requireNonNullElseGet(before.at(endpoint), () -> masterAt(endpoint)));
        before.masters().stream()
                .filter(master -> !routes.masters().contains(master))
                .forEach(master -> master.retire().subscribe());
        routes.masters().forEach(master -> master.check(false));
    }

    private void undiscovered(Throwable failure) {
        String cause = Connector.describe(failure);
        // A standalone server that was found once reports its own failures.
        if (!closed
                && discoveryFailure.isEmpty()
                && (topology.changes() || routes.masters().isEmpty())) {
            log.warn("Cannot find Redis's masters: {}", cause);
        }
        discoveryFailure = cause;
        String wrong = Misconfiguration.in(failure);
        if (wrong != null) {
            misconfiguredGuide = wrong;
        }
        noteMisconfiguration();
        firstAttempt.complete(null);
    }

    private Master masterAt(RedisAddress endpoint) {
        return new Master(connector, endpoint, replica, heartbeat -> heard(endpoint, heartbeat), this::recovered);
    }

    private void heard(RedisAddress endpoint, HeartbeatReply heartbeat) {
        Master master = routes.at(endpoint);
        if (master == null || !master.equals(routes.owner(replicasKey))) {
            return;
        }
        redisTime = master.clock();
        if (heartbeat.stranger()) {
            recountedAt = ticks + TICKS_TO_RECOUNT;
        }
        // A Redis that forgot this replica forgot the others too, and its count is short until they have all beaten.
        replicas = Math.max(heartbeat.replicas(), ticks < recountedAt ? replicas : 1);
    }

    private void recovered() {
        for (Runnable listener : listeners) {
            try {
                listener.run();
            } catch (RuntimeException e) {
                log.error("A listener failed after Redis recovered", e);
            }
        }
        noteFirstAttempt();
    }

    private void noteMisconfiguration() {
        if (!degraded() && !topology.changes()) {
            // No guide is asked again while a standalone server is well.
            misconfiguredGuide = null;
        }
        String cause = routes.masters().stream()
                .map(Master::misconfiguration)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(misconfiguredGuide);
        if (cause != null && misconfiguration == null && !closed) {
            log.error("Redis is misconfigured{}: {}", startedWell ? "" : ", so this replica is not ready", cause);
        }
        misconfiguration = cause;
        boolean inOutage =
                ticks > TICKS_OF_START_UP && routes.masters().stream().allMatch(Master::tried);
        if (cause == null && (!degraded() || inOutage)) {
            startedWell = true;
        }
    }

    private void noteFirstAttempt() {
        noteMisconfiguration();
        if (!routes.masters().isEmpty() && routes.masters().stream().allMatch(Master::tried)) {
            firstAttempt.complete(null);
        }
    }
}
