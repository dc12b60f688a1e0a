package io.olc.proxy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.model.Clock;
import io.olc.pool.ModelLister;
import io.olc.pool.Pool;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The servers that routes name by URL. Each is asked for its models, since they show which request fields it takes. */
public final class RoutedServers {
    private static final int MAX_SERVERS = 1000;

    /** A server that has not listed its models is asked again at pauses that double from one second to this. */
    private static final long MAX_PAUSE_SECONDS = 512;

    private final class Server {
        final Pool pool;
        final CompletableFuture<Void> firstAsked = new CompletableFuture<>();
        volatile boolean listed;
        private long dueNanos = clock.nanos();
        private long pauseSeconds = 1;

        Server(Pool pool) {
            this.pool = pool;
        }

        Mono<Pool> ready(URI url, @Nullable String authorization) {
            if (!listed && isDue()) {
                String prefix = url.getRawPath()
                        .substring(0, Math.max(0, url.getRawPath().lastIndexOf("/v1/")));
                lister.list(pool, prefix, authorization).subscribe(models -> {
                    listed = !models.isEmpty();
                    firstAsked.complete(null);
                });
            }
            return firstAsked.isDone()
                    ? Mono.just(pool)
                    : Mono.fromFuture(firstAsked, true).thenReturn(pool);
        }

        private synchronized boolean isDue() {
            if (clock.nanos() - dueNanos < 0) {
                return false;
            }
            dueNanos = clock.nanos() + TimeUnit.SECONDS.toNanos(pauseSeconds);
            // One that has answered nothing may be starting, and is no worse off for being asked.
            pauseSeconds = pool.unheard() ? 1 : Math.min(MAX_PAUSE_SECONDS, 2 * pauseSeconds);
            return true;
        }
    }

    private final Cache<String, Server> servers = Caffeine.newBuilder()
            .maximumSize(MAX_SERVERS)
            .executor(Runnable::run)
            .build();
    private final ModelLister lister;
    private final Clock clock;

    public RoutedServers(ModelLister lister, Clock clock) {
        this.lister = lister;
        this.clock = clock;
    }

    /** @param authorization what the server gets with the call */
    public Mono<Pool> at(URI url, @Nullable String authorization) {
        String origin = url.getScheme() + "://" + url.getRawAuthority();
        Server known = servers.getIfPresent(origin);
        return known != null
                ? known.ready(url, authorization)
                : Mono.fromCallable(() ->
                                servers.get(origin, absent -> new Server(Pool.ofOne(URI.create(origin), clock))))
                        .subscribeOn(Schedulers.boundedElastic())
                        .flatMap(server -> server.ready(url, authorization));
    }
}
