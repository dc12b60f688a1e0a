package io.olc.bench.replay;

import static io.netty.handler.codec.http.HttpHeaderNames.AUTHORIZATION;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.TokenTotals;
import io.olc.bench.trace.Arrival;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Sends a trace's calls at their times. On a machine that cannot keep up, they go late instead of piling up. */
final class Player {
    private static final int MOST_IN_FLIGHT = 512;
    private static final List<ChatBody> TURNS =
            List.of(ChatBody.UNSTREAMED, ChatBody.STREAMED, ChatBody.UNSTREAMED, ChatBody.STREAMED_WITH_USAGE);

    private final HttpClient client;
    private final String model;

    Player(Gateway gateway, String model) {
        this.model = model;
        client = HttpClient.create(ConnectionProvider.builder("replay")
                        .maxConnections(MOST_IN_FLIGHT)
                        .lifo()
                        .build())
                .baseUrl(gateway.url().toString())
                .responseTimeout(Duration.ofMinutes(2))
                .headers(headers ->
                        headers.set(AUTHORIZATION, Gateway.AUTHORIZATION).set(CONTENT_TYPE, "application/json"));
    }

    /** A call's lengths, raised where the trace's are below what a chat call can have. */
    static TokenTotals tokens(Arrival call) {
        return new TokenTotals(
                Math.max(ChatBody.LEAST_INPUT_TOKENS, call.inputTokens()), Math.max(1, call.outputTokens()));
    }

    /** Returns how long it took. Fails unless every call is answered whole, with 200. */
    Duration play(List<Arrival> trace, int speedup) {
        long start = System.nanoTime();
        Flux.range(0, trace.size())
                .flatMap(
                        i -> {
                            Arrival call = trace.get(i);
                            Duration wait = call.at().dividedBy(speedup).minusNanos(System.nanoTime() - start);
                            return Mono.delay(wait).then(send(call, TURNS.get(i % TURNS.size())));
                        },
                        MOST_IN_FLIGHT)
                .blockLast();
        return Duration.ofNanos(System.nanoTime() - start);
    }

    private Mono<Void> send(Arrival call, ChatBody kind) {
        return client.post()
                .uri(ChatBody.PATH)
                .send((request, out) -> out.sendString(Mono.just(kind.json(model, tokens(call))), UTF_8))
                .response((response, body) -> response.status().code() == 200
                        ? body.then()
                        : body.aggregate()
                                .asString(UTF_8)
                                .defaultIfEmpty("")
                                .flatMap(text -> Mono.<Void>error(
                                        new BenchFailure("A call got " + response.status() + ": " + text))))
                .then();
    }
}
