package io.olc.usage;

import static io.olc.usage.TestRecords.SPENT;
import static io.olc.usage.TestRecords.completed;
import static io.olc.usage.TestRecords.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.schedule.WaitReason;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CallMetricsTest {
    private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
    private final CallMetrics metrics = new CallMetrics(registry, tenant -> tenant);

    private double count(String name, String... labels) {
        return registry.get(name).tags(labels).counter().count();
    }

    @Test
    void countsCallsTokensAndRefusals() {
        metrics.add(completed("llama", null));
        metrics.add(completed("llama", SPENT));
        metrics.add(refused("/"));
        assertThat(count("olc.requests", "model", "llama", "outcome", "completed"))
                .isEqualTo(2);
        assertThat(count("olc.requests", "model", "other", "outcome", "refused"))
                .isEqualTo(1);
        assertThat(count("olc.tokens", "model", "llama", "kind", "input")).isEqualTo(20);
        assertThat(count("olc.tokens", "model", "llama", "kind", "output")).isEqualTo(40);
        assertThat(count("olc.refusals", "rule", "teams", "shadow", "true")).isEqualTo(1);
        assertThat(count("olc.refusals", "code", "insufficient_quota", "shadow", "false"))
                .isEqualTo(1);
        assertThat(registry.get("olc.time.to.first.token").timer().count()).isEqualTo(2);
    }

    @Test
    void theLongestWaitForATurnHasABucketApartFromOtherCalls() {
        metrics.add(TestRecords.waited(QueueConfig.LONGEST_WAIT, WaitReason.TURN));
        metrics.add(TestRecords.waited(Duration.ofSeconds(1), WaitReason.KV_CACHE));

        Timer turns =
                registry.get("olc.queue.wait").tag("waited_for_turn", "true").timer();
        assertThat(turns.takeSnapshot().histogramCounts())
                .filteredOn(bucket -> bucket.count() > 0)
                .extracting(bucket -> bucket.bucket(TimeUnit.SECONDS))
                .containsExactly(300.0);
        Timer others = registry.get("olc.time.to.first.token")
                .tag("waited_for_turn", "false")
                .timer();
        assertThat(others.totalTime(TimeUnit.MILLISECONDS)).isEqualTo(1005);
    }

    @Test
    void callersCannotAddSeries() {
        metrics.add(completed("made-up", null));
        int series = registry.getMeters().size();
        for (int i = 0; i < 100; i++) {
            metrics.add(completed("made-up-" + i, null));
        }
        assertThat(registry.getMeters()).hasSize(series);
    }
}
