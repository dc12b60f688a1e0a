package io.olc.bench.overhead;

import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** Every peer's measured runs of one workload, by the peer's title. */
public final class PeerResults {
    private final String unit;
    private final Map<String, List<CpuRun>> runs = new LinkedHashMap<>();

    public PeerResults(String unit) {
        this.unit = unit;
    }

    public void add(String peer, CpuRun run) {
        runs.computeIfAbsent(peer, unused -> new ArrayList<>()).add(run);
    }

    /** The median, if the peer has run. */
    public Optional<Double> cpuMicrosPerUnit(String peer) {
        return Optional.ofNullable(runs.get(peer))
                .map(own -> samples(own, CpuRun::cpuMicrosPerUnit).median());
    }

    /** @param reference the peer that each is divided by, which the heading calls {@code name} */
    public Table table(String reference, String name) {
        var table = new Table("proxy", "CPU µs a " + unit, unit + "s a second", "per CPU-second ÷ " + name);
        runs.forEach((peer, own) -> {
            Samples cost = samples(own, CpuRun::cpuMicrosPerUnit);
            long rate = Math.round(samples(own, CpuRun::unitsPerSecond).median());
            Object ratio = cpuMicrosPerUnit(reference)
                    .<Object>map(theirs -> theirs / cost.median())
                    .orElse("");
            table.row(peer, cost.summary(), rate, ratio);
        });
        return table;
    }

    private static Samples samples(List<CpuRun> runs, ToDoubleFunction<CpuRun> figure) {
        return new Samples(runs.stream().mapToDouble(figure).boxed().toList());
    }
}
