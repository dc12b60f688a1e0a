package io.olc.bench.process;

import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;

/** Callers who each read one stream after another, on a new connection every time. */
final class Audience {
    private static final Duration ARRIVING = Duration.ofSeconds(7);

    private final AtomicInteger open = new AtomicInteger();
    private final AtomicInteger mostOpen = new AtomicInteger();
    private final AtomicInteger failed = new AtomicInteger();
    private final HttpClient client;
    private final String body;

    Audience(URI gateway, String body, Duration patience) {
        this.body = body;
        client = HttpClient.newConnection()
                .baseUrl(gateway.toString())
                .responseTimeout(patience)
                .headers(headers -> headers.set("Authorization", Gateway.AUTHORIZATION));
    }

    /** Returns when every stream has ended. */
    void listen(int callers, int streamsEach) {
        Flux.range(0, callers)
                .flatMap(
                        caller -> Mono.delay(ARRIVING.multipliedBy(caller).dividedBy(callers))
                                .thenMany(stream().repeat(streamsEach - 1L)),
                        callers)
                .blockLast();
    }

    /** The most answers that had begun and not ended. */
    int mostOpen() {
        return mostOpen.get();
    }

    int failed() {
        return failed.get();
    }

    private Flux<Void> stream() {
        return client.post()
                .uri(ChatBody.PATH)
                .send(ByteBufFlux.fromString(Mono.just(body)))
                .response((response, events) -> {
                    if (response.status().code() != 200) {
                        return Mono.<Void>error(new BenchFailure("The gateway answered " + response.status()));
                    }
                    mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
                    return events.then().doOnTerminate(open::decrementAndGet);
                })
                .doOnError(error -> {
                    if (failed.getAndIncrement() == 0) {
                        System.err.println("The first stream to fail: " + error);
                    }
                })
                .onErrorComplete();
    }
}
