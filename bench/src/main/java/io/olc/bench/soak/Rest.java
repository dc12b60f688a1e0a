package io.olc.bench.soak;

import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import io.olc.bench.rig.ScrapedMetrics;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * What is left once every client has gone.
 *
 * @param calls those that the replicas or the backends still take for running
 * @param slots how many calls fitted the shared limit, and each replica's own
 */
record Rest(long calls, long bodyBytes, List<Holdings> holdings, List<Integer> slots) {
    /** Past a session's life and a backend connection's. */
    private static final Duration EXPIRY = Duration.ofSeconds(12);
    /** For the last releases to reach Redis. It is less than a lease, which would hide a slot that was never freed. */
    private static final Duration RELEASE = Duration.ofSeconds(2);

    static Rest take(BenchRig rig, SoakFleet fleet, Client prober) throws IOException, InterruptedException {
        awaitQuiet(fleet);
        List<Integer> slots = new ArrayList<>();
        slots.add(countSlots(prober, fleet.replicas, SoakFleet.SHARED_TENANT));
        for (Gateway replica : fleet.replicas) {
            slots.add(countSlots(prober, List.of(replica), SoakFleet.NODE_TENANT));
        }
        Thread.sleep(EXPIRY.toMillis());
        awaitQuiet(fleet);
        var holdings = new ArrayList<Holdings>();
        long bodyBytes = 0;
        for (Gateway replica : fleet.replicas) {
            holdings.add(Holdings.of(rig, replica));
            bodyBytes += Math.abs(Math.round(replica.metric("olc_buffered_body_bytes")));
        }
        return new Rest(running(fleet), bodyBytes, holdings, slots);
    }

    private static void awaitQuiet(SoakFleet fleet) throws IOException, InterruptedException {
        Poll.until(Duration.ofSeconds(20), () -> running(fleet) == 0);
        Thread.sleep(RELEASE.toMillis());
    }

    private static long running(SoakFleet fleet) throws IOException, InterruptedException {
        long calls = fleet.callsAtBackends();
        for (Gateway replica : fleet.replicas) {
            ScrapedMetrics metrics = ScrapedMetrics.scrape(replica.admin());
            calls += Math.abs(Math.round(metrics.gauge("olc_open_calls")))
                    + Math.abs(metrics.sum("olc_in_flight", ""))
                    + Math.abs(metrics.sum("olc_queued", ""));
        }
        return calls;
    }

    /** Offers more streams than fit, to these replicas in turn. */
    private static int countSlots(Client prober, List<Gateway> replicas, int tenant) throws IOException {
        var wires = new ArrayList<Wire>();
        int admitted = 0;
        for (int i = 0; i < SoakFleet.SLOTS + 4; i++) {
            wires.add(new Wire(replicas.get(i % replicas.size()).url()));
            admitted += prober.takeSlot(wires.get(i), tenant, SoakFleet.PACED) ? 1 : 0;
        }
        for (Wire wire : wires) {
            wire.close();
        }
        return admitted;
    }
}
