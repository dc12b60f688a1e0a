package io.olc.bench.overload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.ChatBody;
import io.olc.bench.rig.TokenTotals;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Timeline;
import io.olc.model.Priority;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Sends one setup's calls to one address in real time, all streamed, and notes what becomes of each. */
final class SocketPath {
    private static final String LAST_EVENT = "[DONE]";

    /** Interactive calls are judged one by one, so they get time to finish. The rest count only up to the end. */
    private static final int INTERACTIVE_DRAIN_SECONDS = 25;

    private final Setup setup;
    private final String model;
    private final int mostOpen;
    private final HttpClient client;
    private final List<SimulatedCall> calls;
    private final LongSummaryStatistics sendDelays = new LongSummaryStatistics();

    /** @param mostOpen further calls are not sent while this many are open */
    SocketPath(Setup setup, URI url, String model, int mostOpen) {
        this.setup = setup;
        this.model = model;
        this.mostOpen = mostOpen;
        calls = setup.calls(1);
        // A proxy that closes a connection just as it is used again would cost a call.
        client = HttpClient.create(ConnectionProvider.newConnection()).baseUrl(url.toString());
    }

    static String key(String tenant) {
        return "olc-bench-0123456789abcdef0123456789abcdef-" + tenant;
    }

    /** @param start in {@link System#nanoTime} */
    Mono<Void> play(long start) {
        return Flux.fromIterable(calls)
                .concatMap(call -> at(start + call.arrivedAt).thenReturn(call))
                .onBackpressureDrop()
                .flatMap(call -> send(call, start).takeUntilOther(at(start + deadline(call))), mostOpen)
                .then();
    }

    RunOutcome outcome() {
        return new RunOutcome(calls, List.of(), List.of(), setup.seconds, 1);
    }

    /** In nanoseconds, how long after its time each call was sent. */
    LongSummaryStatistics sendDelays() {
        return sendDelays;
    }

    private long deadline(SimulatedCall call) {
        int drain = call.flow.priority() == Priority.INTERACTIVE ? INTERACTIVE_DRAIN_SECONDS : 0;
        return (setup.seconds + drain) * Timeline.SECOND;
    }

    private static Mono<Long> at(long nanoTime) {
        return Mono.delay(Duration.ofNanos(Math.max(0, nanoTime - System.nanoTime())));
    }

    private Mono<Void> send(SimulatedCall call, long start) {
        var tokens = new TokenTotals(Math.max(ChatBody.LEAST_INPUT_TOKENS, call.inputTokens), call.outputTokens);
        call.sentAt = System.nanoTime() - start;
        sendDelays.accept(call.sentAt - call.arrivedAt);
        return client.headers(headers -> headers.set("Authorization", "Bearer " + key(call.flow.tenant()))
                        .set("Content-Type", "application/json"))
                .post()
                .uri(ChatBody.PATH)
                .send((request, out) -> out.sendString(Mono.just(ChatBody.STREAMED.json(model, tokens)), UTF_8))
                .response((response, body) -> switch (response.status().code()) {
                    case 200 -> read(call, body.asString(UTF_8), start);
                    case 429, 503 -> body.then(Mono.just(SimulatedCall.Fate.REFUSED));
                    default -> body.then(Mono.just(SimulatedCall.Fate.BROKEN));
                })
                .onErrorReturn(SimulatedCall.Fate.BROKEN)
                .doOnNext(fate -> {
                    call.fate = fate;
                    call.endedAt = System.nanoTime() - start;
                })
                .then();
    }

    /** The mock sends nothing of a body before the first token. */
    private static Mono<SimulatedCall.Fate> read(SimulatedCall call, Flux<String> chunks, long start) {
        return chunks.filter(chunk -> !chunk.isEmpty())
                .reduce("", (tail, chunk) -> {
                    if (tail.isEmpty()) {
                        call.firstTokenAt = System.nanoTime() - start;
                    }
                    String text = tail + chunk;
                    return text.substring(Math.max(0, text.length() - 2 * LAST_EVENT.length()));
                })
                .map(tail -> tail.contains(LAST_EVENT) ? SimulatedCall.Fate.SERVED : SimulatedCall.Fate.BROKEN);
    }
}
