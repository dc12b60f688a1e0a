package io.olc.limit.redis;

import io.olc.model.ManualClock;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.redis.Script;
import java.time.Duration;
import org.awaitility.Awaitility;

/** Stores on a real Redis that run the shipped scripts, but take the time from a manual clock. */
final class VirtualTimeStores implements AutoCloseable {
    /** In place of clock.lua. A batch begins with the time at which it was sent. */
    private static final Script TIME = Script.ofSource("""
            local now = struct.unpack('>d', ARGV[2])
            local LINGER_MILLIS = 600000
            """);

    private final RedisConfig config;
    private final RedisLink link;

    VirtualTimeStores(String url) {
        config = new RedisConfig(new Secret(url), Duration.ofSeconds(20), RedisConfig.OnFailure.DENY, 1, null);
        link = new RedisLink(config);
        link.start();
        Awaitility.await().until(() -> !link.degraded());
    }

    RedisLimitStore on(ManualClock clock) {
        return new RedisLimitStore(link, config, clock, TIME);
    }

    static void awaitCaughtUp(RedisLimitStore store) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1))
                .until(store::caughtUp);
    }

    @Override
    public void close() {
        link.close();
    }
}
