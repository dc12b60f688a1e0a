package io.olc.bench.overload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.BenchFailure;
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
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Sends one setup's calls in real time, all streamed, and notes what becomes of each. */
public final class SocketPath {
    private static final String LAST_EVENT = "[DONE]";

    private static final int DRAIN_SECONDS = 25;
    private static final double MOST_MEAN_SEND_DELAY_MILLIS = 15;

    private final Setup setup;
    private final String model;
    private final int mostOpen;
    private final Function<SimulatedCall, URI> route;
    private final Predicate<SimulatedCall> awaited;
    // A proxy that closes a connection just as it is used again would cost a call.
    private final HttpClient client = HttpClient.create(ConnectionProvider.newConnection());
    private final List<SimulatedCall> calls;
    private final LongSummaryStatistics sendDelays = new LongSummaryStatistics();
    private Map<String, String> moreHeaders = Map.of();

    /** Interactive calls are judged one by one, so they get time to finish. */
    public SocketPath(Setup setup, URI url, String model, int mostOpen) {
        this(setup, call -> url, call -> call.flow.priority() == Priority.INTERACTIVE, model, mostOpen);
    }

    /**
     * @param route asked as each call is sent
     * @param awaited the calls that get time to finish; the rest count only up to the end
     * @param mostOpen further calls are not sent while this many are open
     */
    public SocketPath(
            Setup setup,
            Function<SimulatedCall, URI> route,
            Predicate<SimulatedCall> awaited,
            String model,
            int mostOpen) {
        this.route = route;
        this.awaited = awaited;
        this.setup = setup;
        this.model = model;
        this.mostOpen = mostOpen;
        calls = setup.calls(1);
    }

    /** Each call has these headers, which may replace its tenant's key. */
    public SocketPath with(Map<String, String> headers) {
        moreHeaders = headers;
        return this;
    }

    public static String key(String tenant) {
        return "olc-bench-0123456789abcdef0123456789abcdef-" + tenant;
    }

    /** @param start in {@link System#nanoTime} */
    public Mono<Void> play(long start) {
        return Flux.fromIterable(calls)
                .concatMap(call -> at(start + call.arrivedAt).thenReturn(call))
                .onBackpressureDrop()
                .flatMap(call -> send(call, start).takeUntilOther(at(start + deadline(call))), mostOpen)
                .then();
    }

    public RunOutcome outcome() {
        return new RunOutcome(calls, List.of(), List.of(), setup.seconds, 1);
    }

    /** Plays them all at once, to their end. */
    public static void playAll(List<SocketPath> lanes) {
        long start = System.nanoTime();
        Mono.when(lanes.stream().map(lane -> lane.play(start)).toList()).block();
    }

    /** Fails if the machine was too busy to send their calls on time. */
    public static void requirePunctual(List<SocketPath> lanes) {
        var delays = new LongSummaryStatistics();
        lanes.forEach(lane -> delays.combine(lane.sendDelays));
        String summary = String.format(
                Locale.ROOT,
                "Calls were sent %.1f ms late on average, and at most %.0f ms.",
                delays.getAverage() / 1e6,
                delays.getMax() / 1e6);
        if (delays.getAverage() / 1e6 > MOST_MEAN_SEND_DELAY_MILLIS) {
            throw new BenchFailure(summary + " The machine is too busy; choose less to run.");
        }
        System.err.println(summary);
    }

    private long deadline(SimulatedCall call) {
        int drain = awaited.test(call) ? DRAIN_SECONDS : 0;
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
                .headers(headers -> moreHeaders.forEach(headers::set))
                .post()
                .uri(route.apply(call) + ChatBody.PATH)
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
