package io.olc.bench.sizes;

import io.olc.bench.overhead.Proxy;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.util.List;

/** The two proxies, in front of the same backends. */
record Both(List<Backend> backends, Proxy stock, Proxy gateway) {
    private static final int WARMUP_PASSES = 2;
    private static final int SMALL_BYTES = 10_000;

    interface Run {
        double measure(Bulk bulk, Proxy proxy) throws IOException;
    }

    /** Half of the time goes to small calls, since the code around a body needs thousands of them to be compiled. */
    void warm(List<Bulk> calls, int seconds) throws IOException, InterruptedException {
        List<Bulk> small = calls.stream()
                .map(bulk -> bulk.shape)
                .distinct()
                .map(shape -> new Bulk(shape, SMALL_BYTES))
                .toList();
        for (List<Bulk> half : List.of(small, calls)) {
            long millisEach = 500L * seconds / WARMUP_PASSES / half.size();
            measure(half, WARMUP_PASSES, (bulk, proxy) -> bulk.sendFor(proxy, millisEach));
        }
        measure(
                calls.subList(0, 1),
                1,
                (bulk, proxy) -> Bystander.largestGap(proxy).join());
    }

    /** The proxies go on the last CPU; the backends and this process on the first. */
    void pin(BenchRig rig, List<Integer> cpus) throws IOException, InterruptedException {
        for (Proxy proxy : List.of(stock, gateway)) {
            proxy.process().pin(rig, cpus.get(cpus.size() - 1));
        }
        for (Backend backend : backends) {
            backend.process().pin(rig, cpus.get(0));
        }
        rig.pin(ProcessHandle.current(), cpus.get(0));
    }

    /** The proxies take turns, so that a slow spell of the machine falls on both. Fails on a wrong charge. */
    Comparison measure(List<Bulk> calls, int rounds, Run run) throws IOException, InterruptedException {
        var figures = new Comparison();
        for (int round = 0; round < rounds; round++) {
            for (Bulk bulk : calls) {
                for (Proxy proxy : List.of(stock, gateway)) {
                    TokenTotals before = served();
                    figures.add(bulk, proxy, run.measure(bulk, proxy));
                    proxy.served(served().minus(before));
                }
            }
        }
        return figures;
    }

    private TokenTotals served() throws IOException, InterruptedException {
        TokenTotals sum = TokenTotals.NONE;
        for (Backend backend : backends) {
            sum = sum.plus(backend.served());
        }
        return sum;
    }
}
