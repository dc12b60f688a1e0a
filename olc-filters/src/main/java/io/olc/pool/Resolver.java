package io.olc.pool;

import java.net.InetAddress;
import java.util.List;
import reactor.core.publisher.Mono;

/** Looks up the names of {@code dns+} endpoints. A bean of this type replaces the built-in one. */
public interface Resolver {
    /** Every address that the name has now, from no cache: none if it does not exist, and an error if that is not known. */
    Mono<List<InetAddress>> resolve(String name);
}
