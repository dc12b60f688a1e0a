package io.olc.app.rig;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Several callers at once. */
public final class Crowd {
    private Crowd() {}

    /** Returns each call's verdict. */
    public static List<String> send(TestGateway gateway, int callers, int calls, IntFunction<Request> request) {
        ExecutorService threads = Executors.newFixedThreadPool(callers);
        try {
            var sent = IntStream.range(0, calls)
                    .mapToObj(i -> CompletableFuture.supplyAsync(
                            () -> gateway.send(request.apply(i)).verdict(), threads))
                    .toList();
            return sent.stream().map(CompletableFuture::join).toList();
        } finally {
            threads.shutdownNow();
        }
    }
}
