package io.olc.bench.sizes;

import io.olc.bench.overhead.Proxy;
import io.olc.bench.rig.Backend;
import io.olc.bench.rig.Rig;
import io.olc.bench.rig.Tokens;
import java.io.IOException;
import java.util.List;

/** The two proxies, in front of the same backends. */
record Both(List<Backend> backends, Proxy stock, Proxy gateway) {
    private static final int WARMUP_PASSES = 3;

    interface Run {
        double measure(Bulk bulk, Proxy proxy) throws IOException;
    }

    /** The smallest calls get most of the time, since the code around a body needs many calls to be compiled. */
    void warm(List<Bulk> calls, int seconds) throws IOException, InterruptedException {
        double weights = calls.stream().mapToDouble(Both::weight).sum();
        double millisEach = 1000.0 * seconds / WARMUP_PASSES / weights;
        measure(calls, WARMUP_PASSES, (bulk, proxy) -> bulk.sendFor(proxy, (long) (millisEach * weight(bulk))));
        measure(
                calls.subList(0, 1),
                1,
                (bulk, proxy) -> Bystander.largestGap(proxy).join());
    }

    private static double weight(Bulk bulk) {
        return 1 / Math.sqrt(bulk.bytes);
    }

    /** The proxies go on the last CPU; the backends and this process on the first. */
    void pin(Rig rig, List<Integer> cpus) throws IOException, InterruptedException {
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
                    Tokens before = served();
                    figures.add(bulk, proxy, run.measure(bulk, proxy));
                    proxy.served(served().minus(before));
                }
            }
        }
        return figures;
    }

    private Tokens served() throws IOException, InterruptedException {
        Tokens sum = Tokens.NONE;
        for (Backend backend : backends) {
            sum = sum.plus(backend.served());
        }
        return sum;
    }
}
