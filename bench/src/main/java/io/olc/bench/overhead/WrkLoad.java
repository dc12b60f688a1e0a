package io.olc.bench.overhead;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;

/** One workload's two ends: wrk, and the mock that answers it. */
final class WrkLoad {
    final Workload workload;
    final Backend backend;
    private final Wrk wrk;

    /** Both ends run on this CPU. */
    WrkLoad(BenchRig rig, Workload workload, int cpu) throws IOException, InterruptedException {
        this.workload = workload;
        wrk = new Wrk(rig, workload, cpu);
        backend = Backend.start(rig, workload.model, workload.mockOption());
        backend.process().pin(rig, cpu);
    }

    /** Fails unless every call is answered whole, with 200. */
    CpuRun run(Proxy proxy, int seconds) throws IOException, InterruptedException {
        return run(proxy, () -> wrk.send(proxy.url(), seconds));
    }

    CpuRun run(Proxy proxy, int seconds, CallerKeys callers, int mostCalls) throws IOException, InterruptedException {
        return run(proxy, () -> wrk.send(proxy.url(), seconds, callers, mostCalls));
    }

    /** Fails unless every call is answered with 429. */
    CpuRun flood(Proxy gateway, int seconds) throws IOException, InterruptedException {
        return run(gateway, () -> wrk.flood(gateway.url(), seconds));
    }

    private CpuRun run(Proxy proxy, CpuRun.Units calls) throws IOException, InterruptedException {
        TokenTotals servedBefore = backend.served();
        CpuRun run = CpuRun.of(proxy.process(), calls);
        TokenTotals served = backend.served().minus(servedBefore);
        proxy.served(served);
        return new CpuRun(workload.units(run.units(), served), run.cpu(), run.elapsed());
    }
}
