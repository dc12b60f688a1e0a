package io.olc.bench.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closes the loop between {@code olc_pool_demand} and a model of Kubernetes' autoscaler, set as in the KEDA example. */
class AutoscalingTest {
    private static final int MOST = 12;
    private static final int SYNC_SECONDS = 15;
    private static final int START_UP_SECONDS = 60;
    private static final double TOLERANCE = 0.1;
    private static final int PHASE_SECONDS = 600;

    private final CallMix workload = CallMix.madeUp(4_000, 30, 0.3);
    private final List<Integer> wanted = new ArrayList<>();
    /** The replicas after each sync. */
    private final List<Integer> counts = new ArrayList<>(List.of(1));

    private static double example(String key) throws IOException {
        return Pattern.compile(key + ": \"?([\\d.]+)")
                .matcher(Files.readString(Path.of("../config/keda/scaledobject.yaml")))
                .results()
                .mapToDouble(found -> Double.parseDouble(found.group(1)))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aLoadThatTriplesSettlesOnTheRightCountAndSoDoesOneThatFallsBack(int gateways) throws IOException {
        double threshold = example("threshold");
        int remembered = (int) example("stabilizationWindowSeconds") / SYNC_SECONDS;
        // The work of 1.2 servers, and for the middle third that of 3.6: at 80% each, 2 and 5.
        Flow steady = Flow.of(workload, 1.2 / MOST);
        Flow peak = Flow.of(workload, 2.4 / MOST).timed(new Flow.During(1 / 3.0, 2 / 3.0));
        Setup setup = new Setup(steady, peak)
                .endpoints(MOST)
                .seconds(3 * PHASE_SECONDS)
                .fleet(gateways, false)
                .fleetMishap((timeline, fleet) -> {
                    fleet.scaleTo(1);
                    long period = SYNC_SECONDS * Timeline.SECOND;
                    timeline.every(period, period, () -> sync(fleet, threshold, remembered));
                });

        Simulation.run(setup, Replica.ADAPTIVE, 1);

        int phase = PHASE_SECONDS / SYNC_SECONDS;
        int top = counts.indexOf(Collections.max(counts));
        assertThat(counts.subList(phase / 3, phase)).as("%s", counts).containsOnly(2);
        // Calls come at random, and a minute that has a tenth more of them asks for one more.
        assertThat(counts.subList(phase + phase / 4, 2 * phase))
                .as("%s", counts)
                .isSubsetOf(5, 6)
                .endsWith(5);
        assertThat(counts.subList(3 * phase - phase / 4, 3 * phase))
                .as("%s", counts)
                .containsOnly(2);
        assertThat(counts.subList(0, top)).isSorted();
        assertThat(counts.subList(top, 3 * phase)).isSortedAccordingTo(Collections.reverseOrder());
    }

    private void sync(SimulatedFleet fleet, double threshold, int remembered) {
        int now = counts.get(counts.size() - 1);
        double exact = fleet.demand() / threshold;
        int asked = Math.abs(exact / now - 1) <= TOLERANCE ? now : (int) Math.ceil(exact);
        wanted.add(Math.max(1, Math.min(MOST, asked)));
        int highest = Collections.max(last(wanted, remembered));
        counts.add(Math.max(wanted.get(wanted.size() - 1), Math.min(now, highest)));
        fleet.scaleTo(Collections.min(last(counts, 1 + START_UP_SECONDS / SYNC_SECONDS)));
    }

    private static List<Integer> last(List<Integer> all, int most) {
        return all.subList(Math.max(0, all.size() - most), all.size());
    }
}
