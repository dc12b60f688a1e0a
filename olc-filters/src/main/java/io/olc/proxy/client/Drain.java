package io.olc.proxy.client;

import io.netty.channel.Channel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.olc.call.Call;
import io.olc.call.Settlement;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.http.HttpHeaders;
import reactor.netty.DisposableServer;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.http.server.HttpServer;

/**
 * Empties the listener before a stop. The framework's graceful shutdown closes a connection the moment that it is idle,
 * which loses the request that a busy client is just sending, and at its deadline it cuts streams without a word.
 */
public final class Drain implements NettyServerCustomizer {
    private static final Logger log = LoggerFactory.getLogger(Drain.class);
    private static final AttributeKey<Call> CALL = AttributeKey.valueOf(Drain.class, "call");
    public static final Refusal STOPPING =
            Refusal.of(ErrorCode.UNAVAILABLE, "The gateway is stopping, and could wait no longer for this call.");
    /** For load balancers to look elsewhere, and for a client to send the request that it had ready. */
    private static final Duration LINGER = Duration.ofSeconds(2);
    /** For error events to be written. */
    private static final Duration LAST_WORDS = Duration.ofSeconds(1);

    private static final Duration LOOK_EVERY = Duration.ofMillis(20);

    private final ChannelGroup connections = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, true);
    private volatile @Nullable DisposableServer listener;
    private volatile boolean draining;
    private final Settlement settlement;

    public Drain(Settlement settlement) {
        this.settlement = settlement;
    }

    @Override
    public HttpServer apply(HttpServer server) {
        return server.doOnBound(bound -> listener = bound)
                .doOnChannelInit((observer, channel, address) -> connections.add(channel));
    }

    public void begin(Call call) {
        call.channel().attr(CALL).set(call);
    }

    public void end(Call call) {
        call.channel().attr(CALL).compareAndSet(call, null);
    }

    /** Only the client can leave a connection with no risk to a request, so it is asked to. */
    public void addTo(HttpHeaders headers, Call call) {
        if (draining && !"websocket".equalsIgnoreCase(call.head().header(HttpHeaders.UPGRADE))) {
            headers.set(HttpHeaders.CONNECTION, "close");
        }
    }

    public boolean draining() {
        return draining;
    }

    /** Blocks until every connection and background call has ended, and breaks off the connections that outlast the limit. */
    public void run(Duration limit) {
        draining = true;
        // Sockets keep real time, whatever clock the limits use.
        long start = Clock.SYSTEM.nanos();
        Map<Channel, Duration> lastBusy = new HashMap<>();
        for (Duration now = Duration.ZERO;
                (!connections.isEmpty() || settlement.hasBackgroundCalls()) && now.compareTo(limit) < 0;
                now = pause(start)) {
            if (now.compareTo(LINGER) >= 0) {
                stopListening();
            }
            for (Channel connection : connections) {
                if (busy(connection) || !lastBusy.containsKey(connection)) {
                    lastBusy.put(connection, now);
                } else if (now.minus(lastBusy.get(connection)).compareTo(LINGER) >= 0) {
                    connection.eventLoop().execute(() -> closeIfIdle(connection));
                }
            }
        }
        stopListening();
        breakOffTheRest();
    }

    private void stopListening() {
        DisposableServer bound = listener;
        listener = null;
        if (bound != null) {
            bound.channel().close().awaitUninterruptibly(LAST_WORDS.toMillis());
        }
    }

    private void breakOffTheRest() {
        long open = connections.stream().filter(Drain::busy).count();
        if (open > 0) {
            log.warn("The drain has run out; breaking off the open calls: {}", open);
        }
        long start = Clock.SYSTEM.nanos();
        while (!connections.isEmpty() && pause(start).compareTo(LAST_WORDS) < 0) {
            connections.forEach(connection -> connection.eventLoop().execute(() -> breakOff(connection)));
        }
        connections.close().awaitUninterruptibly(LAST_WORDS.toMillis());
    }

    private static void breakOff(Channel connection) {
        Call call = connection.attr(CALL).get();
        if (call == null || call.ended()) {
            closeIfIdle(connection);
        } else if (call.attempt() != null) {
            call.attempt().breakOff(STOPPING);
        } else {
            call.abort(STOPPING);
        }
    }

    private static void closeIfIdle(Channel connection) {
        if (!busy(connection)) {
            connection.close();
        }
    }

    private static boolean busy(Channel connection) {
        return ChannelOperations.get(connection) != null;
    }

    /** Returns the time since the start. */
    private static Duration pause(long startNanos) {
        LockSupport.parkNanos(LOOK_EVERY.toNanos());
        return Duration.ofNanos(Clock.SYSTEM.nanos() - startNanos);
    }
}
