package io.olc.bench.sessions;

import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.Redis;
import io.olc.limit.Counter;
import io.olc.limit.LimitStore;
import io.olc.limit.Tokens;
import io.olc.limit.redis.RedisLimitStore;
import io.olc.model.settings.Mode;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.model.settings.SessionConfig;
import io.olc.model.settings.WindowConfig;
import io.olc.redis.RedisLink;
import io.olc.session.Sessions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Fills a Redis with live sessions through the gateway's own store, which is far quicker than through HTTP. */
final class Population {
    static final int CALLS_EACH = 10;
    private static final int IN_FLIGHT = 1024;
    private static final Tokens CALL = new Tokens(184, 16);
    private static final long HOUR = Duration.ofHours(1).toMillis();
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Population() {}

    static void fill(Redis redis, int count) throws IOException, InterruptedException {
        var window = new WindowConfig(HOUR, WindowConfig.NEVER_SHRINKS, HOUR, HOUR, HOUR, HOUR);
        var sessions = new Sessions(
                new SessionConfig("X-Session-Id", null, Map.of(), window, CALLS_EACH, 200_000L, null),
                Mode.ENFORCE,
                true);
        var config = new RedisConfig(new Secret(redis.url().toString()), PATIENCE, RedisConfig.OnFailure.DENY, 1, null);
        try (var link = new RedisLink(config)) {
            var store = new RedisLimitStore(link, config);
            link.start();
            if (!Poll.until(PATIENCE, () -> !store.degraded())) {
                throw redis.process().failure("cannot be reached");
            }
            Flux.range(0, count * CALLS_EACH)
                    .flatMap(
                            call -> Mono.fromFuture(store.take(counters(sessions, call / CALLS_EACH), CALL)), IN_FLIGHT)
                    .doOnNext(Population::settle)
                    .blockLast();
            if (!Poll.until(PATIENCE, store::caughtUp)
                    || redis.usage(SessionsCommand.WINDOW_KEYS).keys() != count) {
                throw redis.process().failure("does not hold " + count + " sessions");
            }
        }
    }

    private static List<Counter> counters(Sessions sessions, int number) {
        var counters = new ArrayList<Counter>();
        sessions.addCounters(sessions.identify("team-0", "", "chat-" + number), counters);
        return counters;
    }

    private static void settle(LimitStore.Result result) {
        LimitStore.Hold hold = result.hold();
        if (hold == null) {
            throw new BenchFailure("A call within its session's limits was refused.");
        }
        hold.settle(CALL);
    }
}
