package io.olc.usage;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.limit.ClockWatch;
import io.olc.limit.redis.Keys;
import io.olc.limit.redis.SharedSums;
import io.olc.model.ManualClock;
import io.olc.model.Usage;
import io.olc.model.settings.RedisConfig;
import io.olc.model.settings.Secret;
import io.olc.redis.RedisLink;
import io.olc.testing.TestRedis;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class OneTenantsTotalsTest {
    private static final Instant NOW = Instant.parse("2026-03-10T12:00:00Z");
    private static final LocalDate TODAY = LocalDate.parse("2026-03-10");
    private static final LocalDate FIRST = TODAY.minusDays(5);

    private final LocalUsageTotals local = new LocalUsageTotals(() -> ZoneOffset.UTC);

    private static UsageRecord call(int daysAgo, String tenant, String model) {
        return TestRecords.call(
                NOW.minus(Duration.ofDays(daysAgo)), tenant, model, Outcome.COMPLETED, new Usage(5, 1, 2, false));
    }

    private void assertSameAsTheBill(UsageTotals totals, String tenant) {
        List<Total> billed = totals.read(FIRST, TODAY).block().stream()
                .filter(total -> total.tenant().equals(tenant))
                .toList();
        assertThat(totals.export(tenant, FIRST, TODAY).block().totals())
                .isNotEmpty()
                .isEqualTo(billed);
    }

    @Test
    void theyAreFoundInDaysThatArePacked() throws IOException {
        for (int i = 0; i < 1000; i++) {
            local.add(call(i / 200, "t" + i % 200, "m"));
        }
        local.writeChanges(new DataOutputStream(OutputStream.nullOutputStream()));

        assertThat(local.read(FIRST, TODAY).block()).hasSize(1000);
        IntStream.range(0, 40).forEach(i -> assertSameAsTheBill(local, "t" + i));
    }

    @Test
    void theyAreFoundPageByPageInWhatTheFirstVersionWroteToRedis() {
        try (TestRedis redis = TestRedis.standalone(TestRedis.Option.ACL);
                RedisLink link = new RedisLink(new RedisConfig(
                        new Secret(redis.url()), Duration.ofSeconds(5), RedisConfig.OnFailure.LOCAL, 1, null))) {
            Map<String, String> fields = new HashMap<>();
            IntStream.range(0, 2200)
                    .forEach(i -> fields.put((i % 2 == 0 ? "t" : "t%3A1") + ":m" + i + ":requests", "7"));
            redis.commands().hset("olc:1:{" + Keys.tagOf("usage:" + TODAY) + "}:usage:" + TODAY, fields);
            link.start();
            Awaitility.await().until(() -> !link.degraded());
            var clock = new ManualClock(NOW);
            var totals = new RedisUsageTotals(new SharedSums(link, new ClockWatch(clock)), () -> ZoneOffset.UTC, clock);

            assertSameAsTheBill(totals, "t");
            assertSameAsTheBill(totals, "t:1");
        }
    }
}
