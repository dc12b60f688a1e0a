package io.olc.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PoolJobsTest {
    @ParameterizedTest
    @CsvSource({", false", "0, false", "-1, false", "many, false", "1, true", "10, true"})
    void onlyACountAboveZeroIsARetry(@Nullable String count, boolean retry) {
        assertThat(PoolJobs.retries(count) > 0).isEqualTo(retry);
    }
}
