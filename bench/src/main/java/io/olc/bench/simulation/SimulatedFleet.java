package io.olc.bench.simulation;

import io.olc.model.settings.QueueConfig;
import java.util.ArrayList;
import java.util.List;

/** The gateway's replicas, behind a load balancer. */
public final class SimulatedFleet {
    public final SimulatedBoard redis;

    private final Simulation simulation;
    private final QueueConfig config;
    private final List<Replica> serving = new ArrayList<>();
    private int started;

    private SimulatedFleet(Simulation simulation, QueueConfig config) {
        this.simulation = simulation;
        this.config = config;
        redis = new SimulatedBoard(simulation.timeline);
        for (int i = 0; i < simulation.setup.replicas; i++) {
            join();
        }
        simulation.setup.fleetMishap.accept(simulation.timeline, this);
    }

    static Front with(QueueConfig config) {
        return simulation -> new SimulatedFleet(simulation, config)::route;
    }

    public void join() {
        var replica = new Replica(simulation, config);
        if (simulation.setup.withRedis) {
            replica.shareThrough(redis, "replica-" + started++);
        }
        serving.add(replica);
    }

    /** The first replica gets no more calls, and finishes those that it has. */
    public void drain() {
        serving.remove(0);
    }

    /** The highest {@code olc_pool_demand} of any replica. */
    double demand() {
        return serving.stream().mapToDouble(Replica::demand).max().orElse(0);
    }

    /** Has the pool consist of the first servers. Calls at the others run on. */
    void scaleTo(int endpoints) {
        serving.forEach(replica -> replica.discover(simulation.servers.subList(0, endpoints)));
    }

    public void kill() {
        serving.remove(0).kill();
    }

    /** A pinned tenant has a replica to itself, as far as there are enough. */
    private void route(SimulatedCall call) {
        Setup setup = simulation.setup;
        int chosen = setup.pinned
                ? setup.flows.stream().map(Flow::tenant).toList().indexOf(call.flow.tenant())
                : simulation.random.nextInt(serving.size());
        serving.get(chosen % serving.size()).submit(call);
    }
}
