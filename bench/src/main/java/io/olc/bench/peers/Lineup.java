package io.olc.bench.peers;

import io.olc.bench.overhead.Proxy;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;

/** The peers that are running. One that cannot start, or fails in a part, is named in the report, and the rest go on. */
final class Lineup {
    interface Turn {
        void take(Contender peer, Proxy proxy) throws IOException, InterruptedException;
    }

    private interface Attempt {
        void make() throws IOException, InterruptedException;
    }

    private final Map<Contender, Proxy> proxies = new EnumMap<>(Contender.class);
    private final Map<Contender, String> failures = new EnumMap<>(Contender.class);

    void start(Contender peer, BenchRig rig, Deployment deployment) throws InterruptedException {
        System.err.println("Starting " + peer.title);
        attempt(peer, "could not be installed or started", () -> proxies.put(peer, peer.start(rig, deployment)));
    }

    Optional<Proxy> get(Contender peer) {
        return Optional.ofNullable(proxies.get(peer));
    }

    /** Gives a turn to each that has not failed in this part. */
    void inTurn(Predicate<Contender> which, Turn turn) throws InterruptedException {
        for (var entry : proxies.entrySet()) {
            if (which.test(entry.getKey()) && !failures.containsKey(entry.getKey())) {
                attempt(entry.getKey(), "failed", () -> turn.take(entry.getKey(), entry.getValue()));
            }
        }
    }

    /** Ends a part, and returns a paragraph for each peer that failed in it. */
    String takeFailures() {
        String text = String.join("", failures.values());
        failures.clear();
        return text;
    }

    private void attempt(Contender peer, String what, Attempt attempt) throws InterruptedException {
        try {
            attempt.make();
        } catch (BenchFailure | IOException | CompletionException e) {
            System.err.println(e.getMessage());
            failures.put(
                    peer,
                    "**%s %s:** %s%n%n"
                            .formatted(
                                    peer.title,
                                    what,
                                    String.valueOf(e.getMessage())
                                            .lines()
                                            .findFirst()
                                            .orElse("")));
        }
    }
}
