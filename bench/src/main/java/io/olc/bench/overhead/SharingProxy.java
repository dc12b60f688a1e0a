package io.olc.bench.overhead;

import io.olc.bench.rig.Backend;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Redis;
import java.io.IOException;
import java.util.List;

/** The gateway with its limits in Redis. Its speed counts only while Redis decides, and holds the exact quota. */
final class SharingProxy extends MeteredProxy {
    private final int tenants;
    private long outagesBefore;

    SharingProxy(BenchRig rig, Backend backend, Redis redis, int tenants) throws IOException, InterruptedException {
        super(Gateway.start(rig, List.of(backend), tenants, "redis: {url: '" + redis.url() + "'}\n" + Gateway.RULES));
        this.tenants = tenants;
    }

    /** A cold JVM may have missed Redis's timeout. From now on, none may be missed. */
    void beginMeasuring() throws IOException, InterruptedException {
        gateway.awaitRedis();
        outagesBefore = gateway.outages();
    }

    /** A scrape would add to the CPU time, so the log vouches for the time between two of them. */
    void checkNeverDegraded() throws IOException, InterruptedException {
        if (gateway.degraded() || gateway.outages() > outagesBefore) {
            throw process().failure("did without Redis during a measured run");
        }
    }

    /** Only once, after the last run, since reading a quota spends some of it. */
    void checkQuotas(Backend backend) throws IOException, InterruptedException {
        long spent = 0;
        for (int tenant = 0; tenant < tenants; tenant++) {
            spent += gateway.quotaSpent(backend.model(), tenant);
        }
        checkNeverDegraded();
        if (spent != owed.total()) {
            throw process()
                    .failure("has " + spent + " tokens in Redis's quotas where the backend served " + owed.total());
        }
    }
}
