package io.olc.pool;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.util.NetUtil;
import io.olc.model.settings.PoolConfig;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The last known addresses of the {@code dns+} endpoints' names. */
public final class Discovery {
    public static final Duration EVERY = Duration.ofSeconds(2);

    private static final Logger log = LoggerFactory.getLogger(Discovery.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final int MAX_ADDRESSES = 1000;

    private record Known(List<InetAddress> addresses, boolean failing) {}

    private final Resolver resolver;

    /** A name that is no longer in the file is no longer written. */
    private final Cache<String, Known> known =
            Caffeine.newBuilder().expireAfterWrite(Duration.ofHours(1)).build();

    private volatile Set<String> followed = Set.of();

    public Discovery(Resolver resolver) {
        this.resolver = resolver;
    }

    /** Looks up every name of these pools, and waits for the answers. */
    public void refresh(List<PoolConfig> pools) {
        followed = names(pools).collect(Collectors.toSet());
        lookUp(followed.stream());
    }

    /** The same for those of their names that have no address yet, or only one from before they left the file. */
    public void learnNew(List<PoolConfig> pools) {
        lookUp(names(pools)
                .filter(name -> !followed.contains(name) || addresses(name).isEmpty()));
    }

    /** The endpoints that one entry of the file stands for. */
    Stream<Endpoint.Place> places(URI entry) {
        return isName(entry)
                ? addresses(entry.getHost()).stream().map(address -> new Endpoint.Place(entry, address))
                : Stream.of(new Endpoint.Place(entry, null));
    }

    private static boolean isName(URI entry) {
        return entry.getScheme().startsWith(PoolConfig.DNS_PREFIX);
    }

    private static Stream<String> names(List<PoolConfig> pools) {
        return pools.stream()
                .flatMap(pool -> pool.endpoints().stream())
                .filter(Discovery::isName)
                .map(URI::getHost)
                .distinct();
    }

    private Known known(String name) {
        return Objects.requireNonNullElse(known.getIfPresent(name), new Known(List.of(), false));
    }

    private List<InetAddress> addresses(String name) {
        return known(name).addresses;
    }

    private void lookUp(Stream<String> names) {
        Flux.fromStream(names)
                .flatMap(name -> Mono.defer(() -> resolver.resolve(name))
                        .defaultIfEmpty(List.of())
                        .timeout(TIMEOUT)
                        .<Runnable>map(addresses -> () -> found(name, addresses))
                        .onErrorResume(error -> Mono.just(() -> failed(name, error))))
                .toIterable()
                .forEach(Runnable::run);
    }

    private void found(String name, List<InetAddress> all) {
        // A pod with an address in each family is still one server.
        List<InetAddress> preferred = all.stream()
                .filter(address -> (address instanceof Inet6Address) == NetUtil.isIpV6AddressesPreferred())
                .toList();
        List<InetAddress> addresses = (preferred.isEmpty() ? all : preferred)
                .stream()
                        .distinct()
                        .sorted(Comparator.comparing(InetAddress::getHostAddress))
                        .limit(MAX_ADDRESSES)
                        .toList();
        Known now = new Known(addresses, false);
        if (addresses.isEmpty() && !now.equals(known.getIfPresent(name))) {
            log.warn("{} has no address, so it gets no calls", name);
        } else if (!now.equals(known(name))) {
            log.info(
                    "{} is at {}",
                    name,
                    addresses.stream().map(NetUtil::toAddressString).toList());
        }
        known.put(name, now);
    }

    private void failed(String name, Throwable error) {
        Known last = known(name);
        if (!last.failing) {
            log.warn(
                    "Cannot resolve {}; keeping the {} addresses known: {}",
                    name,
                    last.addresses.size(),
                    error.toString());
        }
        known.put(name, new Known(last.addresses, true));
    }
}
