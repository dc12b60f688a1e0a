package io.olc.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.limit.redis.Keys;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import io.olc.tenant.FleetSecret;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Mono;

/** Keeps a replica's {@link FleetSecret} and the one in Redis the same, and so puts it back if Redis loses it. */
record SharedSecret(FleetSecret secret, RedisLink link) {
    static final Duration SYNC_EVERY = Duration.ofSeconds(2);

    private static final Script MERGE = Script.of("secret.lua");

    /** Never fails: the link reports a Redis that is away. */
    Mono<Void> sync() {
        byte[] key = Keys.of(0, "secret");
        byte[][] args = {
            (secret.provisional() ? "1" : "0").getBytes(UTF_8),
            String.join(" ", secret.keys()).getBytes(UTF_8)
        };
        return link.available(key)
                ? link.run(MERGE, new byte[][] {key}, args, SYNC_EVERY)
                        .doOnNext(all -> secret.adopt(List.of(new String(all, UTF_8).split(" "))))
                        .onErrorComplete()
                        .then()
                : Mono.empty();
    }
}
