package io.olc.bench.soak;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Brings the faults about, one at a time, and remembers when each held. */
final class Faults {
    /** For calls that were decided just as a replica recovered. */
    private static final long AFTERMATH_NANOS = Duration.ofSeconds(1).toNanos();

    enum Fault {
        RELOAD("reloads"),
        REDIS("Redis restarts"),
        BACKEND("backend restarts");

        final String title;

        Fault(String title) {
            this.title = title;
        }
    }

    private record Span(Fault fault, long fromNanos, long toNanos) {}

    private final SoakFleet fleet;
    private final Random random;
    private final List<Span> spans = new ArrayList<>();

    Faults(SoakFleet fleet, long seed) {
        this.fleet = fleet;
        this.random = new Random(seed);
    }

    /** Spreads every fault over this time, in a seeded order. A slow recovery lengthens it. */
    void round(Duration length) throws IOException, InterruptedException {
        var faults = new ArrayList<>(List.of(Fault.RELOAD, Fault.RELOAD, Fault.REDIS, Fault.BACKEND, Fault.BACKEND));
        Collections.shuffle(faults, random);
        long start = System.nanoTime();
        for (int i = 1; i <= faults.size(); i++) {
            cause(faults.get(i - 1));
            long next = start + length.toNanos() * i / faults.size();
            Thread.sleep(Math.max(0, (next - System.nanoTime()) / 1_000_000));
        }
    }

    private void cause(Fault fault) throws IOException, InterruptedException {
        Duration down = Duration.ofMillis(200 + random.nextInt(2500));
        long from = System.nanoTime();
        switch (fault) {
            case RELOAD -> fleet.reload();
            case REDIS -> fleet.restartRedis(down);
            case BACKEND -> fleet.restartBackend((int) (count(fault) % SoakFleet.BACKENDS), down);
        }
        spans.add(new Span(fault, from, System.nanoTime() + AFTERMATH_NANOS));
    }

    long count(Fault fault) {
        return spans.stream().filter(span -> span.fault == fault).count();
    }

    boolean met(Fault fault, SoakCall call) {
        return spans.stream()
                .anyMatch(span -> span.fault == fault
                        && call.endedNanos - span.fromNanos >= 0
                        && span.toNanos - call.beganNanos >= 0);
    }

    /** A backend's restart may fail a call, and Redis's a turn with history. A reload may cost nothing. */
    boolean excuse(SoakCall call, Logged record) {
        return (record.failed() && met(Fault.BACKEND, call))
                || (call.kind.inSession() && record.code().equals("unavailable") && met(Fault.REDIS, call));
    }
}
