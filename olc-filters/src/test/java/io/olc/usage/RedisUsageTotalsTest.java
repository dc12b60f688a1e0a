package io.olc.usage;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.redis.RedisLimitStore;
import io.olc.limit.redis.link.RedisLink;
import io.olc.model.ManualClock;
import io.olc.model.RedisConfig;
import io.olc.model.Secret;
import io.olc.model.Usage;
import io.olc.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class RedisUsageTotalsTest {
    private static final Instant NOW = Instant.parse("2026-03-10T12:00:00Z");
    private static final List<String> NAMES = List.of("a", "a:b", "b:requests", "org/llama 3+", "{模型}%41", "llama");

    @Test
    void theyAgreeWithLocalTotalsWhateverTheNames() {
        try (var redis = TestRedis.standalone()) {
            var config = new RedisConfig(
                    new Secret(redis.url()), Duration.ofSeconds(5), RedisConfig.OnFailure.LOCAL, 1, null);
            try (var link = new RedisLink(config)) {
                var store = new RedisLimitStore(link, config);
                link.start();
                var shared = new RedisUsageTotals(store.sums(), () -> ZoneOffset.UTC, new ManualClock(NOW));
                var local = new LocalUsageTotals(() -> ZoneOffset.UTC);
                var random = new Random(1);
                for (int i = 1; i <= 2000; i++) {
                    var usage = new Usage(
                            random.nextInt(1000), random.nextInt(2), 1 + random.nextInt(50), random.nextBoolean());
                    UsageRecord call = TestRecords.call(
                            NOW.minus(Duration.ofDays(random.nextInt(5))),
                            pick(NAMES, random),
                            i % 9 == 0 ? null : pick(NAMES, random),
                            pick(List.of(Outcome.values()), random),
                            usage);
                    shared.add(call);
                    local.add(call);
                    if (i % 250 == 0) {
                        shared.flush();
                    }
                }
                Flux.interval(Duration.ofMillis(10))
                        .doOnNext(tick -> store.tick())
                        .takeUntil(tick -> store.caughtUp())
                        .blockLast(Duration.ofSeconds(20));

                LocalDate from = LocalDate.parse("2026-03-07");
                assertThat(shared.read(from, LocalDate.MAX).block())
                        .isNotEmpty()
                        .isEqualTo(local.read(from, LocalDate.MAX).block());
            }
        }
    }

    private static <T> T pick(List<T> options, Random random) {
        return options.get(random.nextInt(options.size()));
    }
}
