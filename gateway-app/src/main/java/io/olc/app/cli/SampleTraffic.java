package io.olc.app.cli;

import java.net.URI;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;

/** The demo's other teams. */
final class SampleTraffic implements AutoCloseable {
    private static final int MAX_OPEN_CALLS = 400;

    private final HttpClient client;
    private final Disposable calls;

    SampleTraffic(URI gateway) {
        client = HttpClient.newConnection().baseUrl(gateway.toString());
        calls = Flux.merge(
                        team("sk-chat", Duration.ofMillis(500), 300, 100),
                        team("sk-nightly", Duration.ofMillis(400), 1500, 40))
                .subscribe();
    }

    private Flux<Void> team(String key, Duration every, int meanWords, int meanOutput) {
        return Flux.interval(every)
                .onBackpressureDrop()
                .flatMap(tick -> call(key, around(meanWords), around(meanOutput)), MAX_OPEN_CALLS);
    }

    private static int around(int mean) {
        return ThreadLocalRandom.current().nextInt(mean / 2, mean * 3 / 2);
    }

    private Mono<Void> call(String key, int words, int output) {
        String body = """
                {"model": "llama-3-8b", "stream": true, "max_tokens": %d, "messages": [{"role": "user", "content": "%s"}]}
                """.formatted(output, "why ".repeat(words));
        return client.headers(headers -> headers.set("Authorization", "Bearer " + key))
                .post()
                .uri("/v1/chat/completions")
                .send(ByteBufFlux.fromString(Mono.just(body)))
                .responseContent()
                .then()
                .onErrorComplete();
    }

    @Override
    public void close() {
        calls.dispose();
    }
}
