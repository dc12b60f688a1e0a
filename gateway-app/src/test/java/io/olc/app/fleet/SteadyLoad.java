package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A few callers at each replica, each sending one call after another until this is closed. */
final class SteadyLoad implements AutoCloseable {
    static final int CALLERS = 4;
    private static final int MOST_CALLS_EACH = 3_000;
    private static final Duration PAUSE = Duration.ofMillis(20);

    record Answer(String verdict, Duration took) {}

    private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
    private final List<CompletableFuture<Void>> callers;
    private volatile boolean closed;

    SteadyLoad(Fleet fleet, Request request) {
        callers = IntStream.range(0, CALLERS)
                .mapToObj(caller -> Fleet.inBackground(() -> call(fleet.replica(caller), request)))
                .toList();
    }

    private void call(GatewayProcess replica, Request request) {
        try (RawClient client = replica.connect()) {
            for (int i = 0; i < MOST_CALLS_EACH && !closed; i++) {
                long sent = System.nanoTime();
                String verdict = client.write(request).response().verdict();
                answers.add(new Answer(verdict, Duration.ofNanos(System.nanoTime() - sent)));
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }

    /** Waits for this many more answers. */
    List<Answer> next(int count) {
        int before = answers.size();
        Rig.eventually(() -> assertThat(answers.size()).isGreaterThanOrEqualTo(before + count));
        return answers().subList(before, before + count);
    }

    List<Answer> answers() {
        return List.copyOf(answers);
    }

    @Override
    public void close() {
        closed = true;
        callers.forEach(CompletableFuture::join);
    }
}
