package io.olc.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.adaptive.BackendLoad;
import io.olc.adaptive.BackendWork;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GenerationWatchTest {
    private static final long SENT_AT = 15_000_000_000L;

    @ParameterizedTest(name = "counters: {0}, after {1} ms")
    @CsvSource({"true, 30, true", "true, 2000, false", "false, 30, false"})
    void aCallThatLeavesBeforeTheNextScrapeHasNotBegun(boolean counters, long millis, boolean notBegun) {
        var log = new WorkLog();
        if (counters) {
            log.add(0, new BackendLoad(0, 0, 0), new BackendWork(100, false, 10, 0));
        }
        assertThat(new GenerationWatch(log, 1, SENT_AT).notBegun(SENT_AT + millis * 1_000_000))
                .isEqualTo(notBegun);
    }
}
