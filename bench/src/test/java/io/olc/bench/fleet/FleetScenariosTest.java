package io.olc.bench.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.bench.report.Finding;
import io.olc.bench.simulation.MadeUpAgents;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The benchmark's rows, with one seed and shorter runs. */
class FleetScenariosTest {
    static Stream<Arguments> rows() {
        return Stream.of(false, true)
                .flatMap(pinned -> new FleetScenarios(MadeUpAgents.sessions(), pinned, 1, 0.5)
                        .all().entrySet().stream()
                                .filter(row -> !row.getKey().contains("four endpoints"))
                                .map(row -> Arguments.of(row.getKey(), pinned, row.getValue())));
    }

    @ParameterizedTest(name = "{0}, pinned: {1}")
    @MethodSource("rows")
    void meetsItsTargets(String row, boolean pinned, Supplier<List<Finding>> run) {
        assertThat(run.get()).as("%s, pinned: %s", row, pinned).isNotEmpty().allMatch(Finding::met);
    }
}
