package io.olc.proxy.client;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import reactor.netty.ConnectionObserver;
import reactor.netty.http.server.HttpServer;

/**
 * Bounds what a listener's connections hold outside the calls of known callers: unfinished heads, idle connections,
 * pipelined requests and unread answers. Past the bound it closes those that have held most for longest, and first those
 * of whoever holds most. One that is new and holds little is most likely part of a burst of callers, and is spared up to three times the bound. Thread-safe.
 */
public final class UnownedConnections {
    private record Candidate(ConnectionGuard connection, double score, boolean spared) {}

    /** An idle connection's buffers and handlers. */
    private static final long CONNECTION_BYTES = 4096;

    private static final int BURST_FACTOR = 3;

    private final Set<ConnectionGuard> all = ConcurrentHashMap.newKeySet();
    private final AtomicLong heldBytes = new AtomicLong();
    private final LongAdder evicted = new LongAdder();
    private final long maxBytes;
    private volatile long evictAboveBytes;
    private final Duration timeout;
    final long bytesPerConnection;

    /** @param timeout how long a client may stall */
    public UnownedConnections(long maxBytes, long maxConnections, Duration timeout) {
        this.maxBytes = maxBytes;
        this.evictAboveBytes = maxBytes;
        this.timeout = timeout;
        this.bytesPerConnection = Math.max(CONNECTION_BYTES, maxBytes / maxConnections);
    }

    public HttpServer guard(HttpServer server) {
        return server.doOnChannelInit((observer, channel, address) -> ConnectionGuard.install(channel, this, timeout))
                .childObserve((connection, state) -> {
                    if (state == ConnectionObserver.State.DISCONNECTING) {
                        ConnectionGuard.requestEnded(connection.channel());
                    }
                });
    }

    public long evicted() {
        return evicted.sum();
    }

    void add(ConnectionGuard connection) {
        all.add(connection);
    }

    void remove(ConnectionGuard connection) {
        all.remove(connection);
    }

    void changeBy(long bytes) {
        long held = heldBytes.addAndGet(bytes);
        if (bytes > 0 && held > evictAboveBytes) {
            evict();
        } else if (held <= maxBytes && evictAboveBytes != maxBytes) {
            evictAboveBytes = maxBytes;
        }
    }

    /** An eighth at a time, so that the sorting is rare. */
    private synchronized void evict() {
        if (heldBytes.get() <= evictAboveBytes) {
            return;
        }
        long now = System.nanoTime();
        Map<String, Long> byOwner = new HashMap<>();
        all.forEach(connection -> byOwner.merge(connection.owner(), connection.heldBytes(), Long::sum));
        List<Candidate> candidates = all.stream()
                .filter(connection -> connection.heldBytes() > 0)
                .map(connection -> new Candidate(
                        connection,
                        connection.byteNanos(now) * byOwner.getOrDefault(connection.owner(), 0L),
                        connection.isNewAndLight(now)))
                .sorted(Comparator.comparing(Candidate::spared).thenComparingDouble(candidate -> -candidate.score))
                .toList();
        for (Candidate candidate : candidates) {
            if (heldBytes.get() <= (candidate.spared ? BURST_FACTOR : 1) * maxBytes - maxBytes / 8) {
                break;
            }
            candidate.connection.evict();
            evicted.increment();
        }
        evictAboveBytes = Math.max(maxBytes, heldBytes.get() + maxBytes / 8);
    }
}
