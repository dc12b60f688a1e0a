package io.olc.adaptive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.ClassPathResource;

/** The pages are vLLM's own: at rest, and with 20 sequences for its 16 slots. */
class VllmMetricsPagesTest {
    @ParameterizedTest
    @CsvSource({"idle, 0, 0, 0, 0", "full, 4, 16, 0.001, 0.1"})
    void oneCollectorReadsAllThreeSignals(String name, double waiting, double running, double leastKv, double mostKv)
            throws IOException {
        String page = new ClassPathResource("wire/vllm/metrics-" + name + ".response.txt").getContentAsString(UTF_8);

        List<BackendLoad> loads = BuiltInCollectors.ALL.stream()
                .map(collector -> collector.read(new MetricsPage(page)))
                .filter(load -> !load.equals(BackendLoad.UNKNOWN))
                .toList();

        assertThat(loads).singleElement().satisfies(load -> {
            assertThat(load.waiting()).isEqualTo(waiting);
            assertThat(load.running()).isEqualTo(running);
            assertThat(load.kvUsage()).isBetween(leastKv, mostKv);
        });
    }

    @ParameterizedTest
    @CsvSource({"idle, 1961", "full, 1441"})
    void theCachesSizeAndCountersAreRead(String name, double queried) throws IOException {
        String page = new ClassPathResource("wire/vllm/metrics-" + name + ".response.txt").getContentAsString(UTF_8);

        assertThat(new VllmCollector().cache(new MetricsPage(page))).isEqualTo(new BackendCache(131_072, queried, 0));
    }
}
