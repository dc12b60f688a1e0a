package io.olc.bench.wide;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import io.olc.bench.rig.BenchFailure;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;

/** Callers who each send their next request when the last is answered. */
final class Callers {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final int TAIL_BYTES = 600;

    interface Script {
        /** @param turn how many this caller has sent before */
        RawRequest next(int caller, long turn);
    }

    private final HttpClient client = HttpClient.create().disableRetry(true);
    private final AtomicLong[] turns;
    private final Script script;

    Callers(int count, Script script) {
        this.script = script;
        turns = new AtomicLong[count];
        Arrays.setAll(turns, caller -> new AtomicLong());
    }

    /** Returns how many were answered. Fails unless each was a success. */
    long callFor(Duration time) {
        return call(Integer.MAX_VALUE, time);
    }

    void callTimes(int each) {
        if (call(each, PATIENCE) < (long) each * turns.length) {
            throw new BenchFailure("The calls that prepare a row took over " + PATIENCE.toSeconds() + " s.");
        }
    }

    private long call(int mostEach, Duration time) {
        long deadline = System.nanoTime() + time.toNanos();
        var answered = new AtomicLong();
        Flux.range(0, turns.length)
                .flatMap(caller -> Mono.defer(() -> send(script.next(caller, turns[caller].getAndIncrement())))
                        .doOnSuccess(nothing -> answered.incrementAndGet())
                        .repeat(mostEach - 1, () -> System.nanoTime() - deadline < 0))
                .blockLast(time.plus(PATIENCE));
        return answered.get();
    }

    private Mono<Void> send(RawRequest ask) {
        return client.headers(headers -> ask.headers().forEach(headers::set))
                .request(ask.body().length == 0 ? HttpMethod.GET : HttpMethod.POST)
                .uri(ask.url())
                .send(Mono.fromSupplier(() -> Unpooled.wrappedBuffer(ask.body())))
                .responseSingle((response, body) -> body.asByteArray()
                        .defaultIfEmpty(new byte[0])
                        .doOnNext(bytes -> check(ask, response.status().code(), bytes)))
                .then();
    }

    private static void check(RawRequest ask, int status, byte[] answer) {
        int length = Math.min(answer.length, TAIL_BYTES);
        String tail = new String(answer, answer.length - length, length, ISO_8859_1);
        if (status != 200 || !tail.contains(ask.proof())) {
            throw new BenchFailure("%s should answer 200 with '%s', but answered %d, ending:%n%s"
                    .formatted(ask.url(), ask.proof(), status, tail));
        }
    }
}
