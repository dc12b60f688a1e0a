package io.olc.bench.sessions;

import io.olc.bench.rig.BenchFailure;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Sessions that take turns to make the same call. */
public final class OpenLoad {
    static final int CONNECTIONS = 64;
    private static final long SECOND = 1_000_000_000;
    /** Time for every thread to connect before the first call is due. */
    private static final long LEAD_NANOS = SECOND / 5;

    /** The calls answered with 200, by their latencies; those refused with 429; and all the others. */
    public record Run(List<Long> nanos, long refused, long failed) {
        public Run allServed() {
            if (notServed() > 0) {
                throw new BenchFailure(notServed() + " calls were not answered with 200.");
            }
            return this;
        }

        long notServed() {
            return refused + failed;
        }

        public double meanMillis() {
            return served().average().orElseThrow() / 1e6;
        }

        public double medianMillis() {
            return percentileMillis(50);
        }

        public double p99Millis() {
            return percentileMillis(99);
        }

        private double percentileMillis(long percent) {
            return served().sorted()
                            .skip(nanos.size() * percent / 100)
                            .findFirst()
                            .orElseThrow()
                    / 1e6;
        }

        private LongStream served() {
            if (nanos.isEmpty()) {
                throw new BenchFailure("No call was answered with 200.");
            }
            return nanos.stream().mapToLong(Long::longValue);
        }
    }

    private final List<byte[]> requests;
    private final AtomicLong turns = new AtomicLong();

    public OpenLoad(String name, int sessions, String body) {
        requests = IntStream.range(0, sessions)
                .mapToObj(i -> Connection.chat(name + "-" + i, body))
                .toList();
    }

    /** Open loop: latency runs from when a call was due, so a stall counts against every call that it delays. */
    public CompletableFuture<Run> atRate(URI server, int perSecond, int seconds) {
        return run(server, SECOND / perSecond, seconds);
    }

    /** Closed loop: each connection calls again as soon as it is answered. */
    Run flatOut(URI server, int seconds) {
        return run(server, 0, seconds).join();
    }

    private CompletableFuture<Run> run(URI server, long gapNanos, int seconds) {
        long start = System.nanoTime() + LEAD_NANOS;
        var nextDue = new AtomicLong(start);
        List<CompletableFuture<Run>> parts = IntStream.range(0, CONNECTIONS)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> call(server, nextDue, gapNanos, start + seconds * SECOND),
                        task -> new Thread(task).start()))
                .toList();
        return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> {
                    List<Run> runs = parts.stream().map(CompletableFuture::join).toList();
                    return new Run(
                            runs.stream().flatMap(run -> run.nanos().stream()).toList(),
                            runs.stream().mapToLong(Run::refused).sum(),
                            runs.stream().mapToLong(Run::failed).sum());
                });
    }

    private Run call(URI server, AtomicLong nextDue, long gapNanos, long end) {
        var nanos = new ArrayList<Long>();
        long refused = 0;
        long failed = 0;
        try (var connection = new Connection(server)) {
            while (true) {
                long due = gapNanos == 0 ? System.nanoTime() : nextDue.getAndAdd(gapNanos);
                if (due - end >= 0) {
                    break;
                }
                while (due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                switch (connection.send(requests.get((int) (turns.getAndIncrement() % requests.size())))) {
                    case 200 -> nanos.add(System.nanoTime() - due);
                    case 429 -> refused++;
                    default -> failed++;
                }
            }
        } catch (IOException e) {
            throw new BenchFailure("A call to " + server + " got no answer: " + e);
        }
        return new Run(nanos, refused, failed);
    }
}
