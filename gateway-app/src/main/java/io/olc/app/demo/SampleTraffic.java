package io.olc.app.demo;

import java.net.URI;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;

/** The demo's other teams: a steady chat, and a batch job that floods the backend for 20 s of every 45. */
public final class SampleTraffic implements AutoCloseable {
    private static final int MAX_OPEN_CALLS = 400;
    private static final Duration FLOOD_DELAY = Duration.ofSeconds(3);
    private static final Duration FLOOD_CALL_EVERY = Duration.ofMillis(125);
    private static final int FLOOD_TICKS = 160;
    private static final int CYCLE_TICKS = 360;

    private final HttpClient client;
    private final Disposable calls;

    public SampleTraffic(URI gateway) {
        client = HttpClient.newConnection().baseUrl(gateway.toString());
        Flux<Long> flood =
                Flux.interval(FLOOD_DELAY, FLOOD_CALL_EVERY).filter(tick -> tick % CYCLE_TICKS < FLOOD_TICKS);
        calls = Flux.merge(
                        team("sk-chat", Flux.interval(Duration.ofMillis(500)), 300, 40),
                        team("sk-nightly", flood, 3000, 8))
                .subscribe();
    }

    private Flux<Void> team(String key, Flux<Long> ticks, int meanWords, int meanOutput) {
        return ticks.onBackpressureDrop()
                .flatMap(tick -> call(key, around(meanWords), around(meanOutput)), MAX_OPEN_CALLS);
    }

    private static int around(int mean) {
        return ThreadLocalRandom.current().nextInt(mean / 2, mean * 3 / 2);
    }

    private Mono<Void> call(String key, int words, int output) {
        // With the same beginning, the backend would read every prompt from its cache.
        String prompt = ThreadLocalRandom.current().nextInt() + " why".repeat(words);
        String body = """
                {"model": "llama-3-8b", "stream": true, "max_tokens": %d, "messages": [{"role": "user", "content": "%s"}]}
                """.formatted(output, prompt);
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
