package io.olc.bench.fleet;

import static io.olc.bench.fleet.SocketFleet.pause;

import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.fleet.SocketFleet.Lane;
import io.olc.bench.fleet.SocketFleet.Routing;
import io.olc.bench.report.Finding;
import io.olc.bench.rig.Gateway;
import io.olc.bench.simulation.CallMix;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.Setup;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** The rows over sockets in which something befalls the fleet, while two tenants overload a fixed {@code concurrency}. */
final class SocketMishaps {
    private static final int SLOTS = 8;
    private static final String SETTINGS = ", concurrency: " + SLOTS + ", max-wait: {standard: 2s}";
    private static final Duration BEFORE = Duration.ofSeconds(3);
    private static final int REDIS_SECONDS = 22;
    /** By when Redis has been well again for 2 s. */
    private static final int MENDED_SECONDS = 12;

    private interface Mishap {
        /** Returns how to judge each lane, once its calls have ended. */
        Function<Lane, List<Finding>> befall(List<Lane> lanes) throws IOException, InterruptedException;
    }

    private final CallMix calls = CallMix.madeUp(300, 30, 0.2);
    private final SocketFleet fleet;
    private final Predicate<String> chosen;
    private final Map<String, List<Finding>> findings = new LinkedHashMap<>();

    SocketMishaps(SocketFleet fleet, Predicate<String> chosen) {
        this.fleet = fleet;
        this.chosen = chosen;
    }

    Map<String, List<Finding>> run() throws IOException, InterruptedException {
        row("Redis is slow", REDIS_SECONDS, lanes -> {
            // Each reply then waits for up to 200 ms, which is within the default timeout.
            fleet.redis().call("-r", "25", "-i", "0.01", "CLIENT", "PAUSE", "150");
            return lane -> List.of(mostAtOnce(lane), unfinished(lane), sharesAfter(lane));
        });
        row("Redis is away", REDIS_SECONDS, this::away);
        row("Redis is emptied", REDIS_SECONDS, lanes -> {
            for (int time = 0; time < 5; time++) {
                fleet.redis().call("FLUSHALL");
                pause(Duration.ofSeconds(1));
            }
            return lane -> List.of(mostAtOnce(lane), unfinished(lane), sharesAfter(lane));
        });
        row("a replica joins and one drains", 20, lanes -> {
            fleet.join();
            pause(Duration.ofSeconds(2));
            Gateway old = fleet.takeOut();
            // As behind a load balancer, calls that were already sent there arrive before it stops.
            pause(Duration.ofMillis(500));
            old.process().stop();
            return lane -> List.of(mostAtOnce(lane), unfinished(lane));
        });
        row("a replica is killed", 20, this::killed);
        return findings;
    }

    private void row(String scenario, int seconds, Mishap mishap) throws IOException, InterruptedException {
        // The mock could run more, so that only the gateways hold it to the slots.
        double load =
                calls.capacity(EngineSettings.DEFAULT.withMaxSequences(SLOTS)) / calls.capacity(EngineSettings.DEFAULT);
        Setup setup = new Setup(
                        Flow.of(calls, 1.2 * load).from("heavy", 4),
                        Flow.of(calls, 0.8 * load).from("light", 1))
                .seconds(seconds);
        List<Lane> lanes = Routing.OF_FLEET.stream()
                .filter(routing -> chosen.test(routing.row(scenario)))
                .map(routing -> fleet.lane(setup, routing, SETTINGS, true))
                .toList();
        if (lanes.isEmpty()) {
            return;
        }
        System.err.println("Running: " + scenario);
        fleet.openPools();
        CompletableFuture<?> played = SocketFleet.play(lanes, System.nanoTime()).toFuture();
        pause(BEFORE);
        Function<Lane, List<Finding>> judge = mishap.befall(lanes);
        played.join();
        lanes.forEach(lane -> findings.put(lane.pool().routing().row(scenario), judge.apply(lane)));
        fleet.closePools();
    }

    private Function<Lane, List<Finding>> away(List<Lane> lanes) throws IOException, InterruptedException {
        fleet.redis().kill();
        // Calls that began under a larger part than a replica's share run to their end.
        pause(Duration.ofMillis(2_500));
        Map<Lane, Integer> most = new HashMap<>();
        for (int sample = 0; sample < 300; sample++) {
            lanes.forEach(lane -> most.merge(lane, atEndpoint(lane), Math::max));
            pause(Duration.ofMillis(10));
        }
        fleet.restartRedis();
        return lane -> List.of(
                Finding.atMost("most calls at the endpoint in the outage", most.getOrDefault(lane, 0), SLOTS, ""),
                Finding.atLeast("slots that were used in the outage", most.getOrDefault(lane, 0), SLOTS, ""),
                unfinished(lane),
                sharesAfter(lane));
    }

    private Function<Lane, List<Finding>> killed(List<Lane> lanes) throws InterruptedException {
        fleet.takeOut().process().kill();
        long killedAt = System.nanoTime();
        // For the mock to notice.
        pause(Duration.ofMillis(300));
        Map<Lane, Double> refilled = new HashMap<>();
        for (double seconds = 0; seconds < 16 && refilled.size() < lanes.size(); pause(Duration.ofMillis(10))) {
            seconds = (System.nanoTime() - killedAt) / 1e9;
            for (Lane lane : lanes) {
                if (atEndpoint(lane) >= SLOTS) {
                    refilled.putIfAbsent(lane, seconds);
                }
            }
        }
        return lane -> List.of(
                mostAtOnce(lane),
                Finding.atMost(
                        "all slots in use again after",
                        refilled.getOrDefault(lane, Double.POSITIVE_INFINITY),
                        15,
                        " s"));
    }

    private static int atEndpoint(Lane lane) {
        return lane.pool().mock().running() + lane.pool().mock().waiting();
    }

    private static Finding mostAtOnce(Lane lane) {
        return Finding.atMost("most calls at the endpoint", lane.pool().mock().maxConcurrent(), SLOTS, "");
    }

    private static Finding unfinished(Lane lane) {
        return Finding.none(
                "calls that hung or were cut", lane.path().outcome().count(call -> !call.served() && !call.refused()));
    }

    private static Finding sharesAfter(Lane lane) {
        return SocketLoads.shares(lane, MENDED_SECONDS, REDIS_SECONDS);
    }
}
