package io.olc.bench.overhead;

import io.olc.bench.report.Samples;
import io.olc.bench.report.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Every peer's measured runs of one workload. */
final class PeerResults {
    private final Workload workload;
    private final Map<Peer, List<WrkLoad.Run>> runs = new EnumMap<>(Peer.class);

    PeerResults(Workload workload) {
        this.workload = workload;
    }

    void add(Peer peer, WrkLoad.Run run) {
        runs.computeIfAbsent(peer, unused -> new ArrayList<>()).add(run);
    }

    Table table() {
        String unit = workload.unit;
        var table = new Table("proxy", "CPU µs a " + unit, unit + "s a second", "per CPU-second ÷ stock");
        List<WrkLoad.Run> stock = runs.get(Peer.STOCK);
        runs.forEach((peer, own) -> {
            Samples cost = samples(own, WrkLoad.Run::cpuMicrosPerUnit);
            long rate = Math.round(samples(own, WrkLoad.Run::unitsPerSecond).median());
            Object ratio = stock == null
                    ? ""
                    : samples(stock, WrkLoad.Run::cpuMicrosPerUnit).median() / cost.median();
            table.row(peer.title, cost.summary(), rate, ratio);
        });
        return table;
    }

    private static Samples samples(List<WrkLoad.Run> runs, ToDoubleFunction<WrkLoad.Run> figure) {
        return new Samples(runs.stream().mapToDouble(figure).boxed().toList());
    }
}
