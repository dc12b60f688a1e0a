package io.olc.app.gateway.proxy;

import static io.olc.app.rig.BackendCall.DONE;
import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.call.MemoryBudget;
import io.olc.model.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.core.env.MapPropertySource;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Bytes move as they come, as fast as the slower side, and nobody is waited for without end. */
class StreamingTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String BIG_EVENT = token("x".repeat(32 * 1024));
    /** 24 MB, which is far more than the sockets between the backend and the client hold. */
    private static final int BIG_EVENTS = 750;

    private final ScriptedBackend backend = rig.backend();
    private final AtomicInteger eventsWritten = new AtomicInteger();

    private static final class WrapsResponse implements GlobalFilter, Ordered {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return chain.filter(exchange.mutate()
                    .response(new ServerHttpResponseDecorator(exchange.getResponse()))
                    .build());
        }

        @Override
        public int getOrder() {
            return -2;
        }
    }

    private String file(String timeouts) {
        return "pools: {main: {endpoints: ['%s'], models: [m], timeouts: {%s}}}".formatted(backend.url(), timeouts);
    }

    private void flood(BackendCall call) {
        call.beginStream();
        while (eventsWritten.incrementAndGet() <= BIG_EVENTS) {
            call.chunk(BIG_EVENT);
        }
        call.endStream(1, 2);
    }

    @Test
    void noEventWaitsForTheNext() {
        RawClient client = rig.gateway(file("idle: 1m")).open(stream());
        BackendCall call = backend.next().beginStream();

        for (int i = 0; i < 20; i++) {
            call.chunk(token("t" + i));
            client.readUntil(token("t" + i));
        }
        call.endStream(1, 20);

        assertThat(client.response().body()).endsWith(token("t19") + DONE);
    }

    @Test
    void aSlowReaderHoldsTheBackendBackAndLosesNothing() {
        backend.always(this::flood);
        assertHeldBackAndWhole(rig.gateway(file("idle: 1m")));
    }

    private void assertHeldBackAndWhole(TestGateway gateway) {
        RawClient client = gateway.open(stream()).readUntil("x");

        AtomicInteger before = new AtomicInteger();
        Awaitility.await()
                .pollInterval(Duration.ofMillis(300))
                .until(() -> before.getAndSet(eventsWritten.get()) == before.get());
        assertThat(eventsWritten.get()).isLessThan(BIG_EVENTS);

        assertThat(client.response().body().length()).isEqualTo(BIG_EVENTS * BIG_EVENT.length() + DONE.length());
        assertThat(gateway.charges()).containsExactly("200 completed 1+2");
    }

    @Test
    void aSlowReaderHoldsTheBackendBackThroughAFilterThatWrapsTheResponse() {
        backend.always(this::flood);
        TestGateway gateway =
                rig.ownGateway(file("idle: 1m"), beans -> beans.registerBean(GlobalFilter.class, WrapsResponse::new));

        assertHeldBackAndWhole(gateway);
        eventsWritten.set(0);
        gateway.open(stream()).readUntil("x").close();
        assertThat(gateway.records()).hasSize(2);
    }

    @Test
    void stalledReadersAndUploadsAreCutOff() {
        backend.always(this::flood);
        TestGateway gateway = rig.ownGateway(
                file("idle: 1m"),
                beans -> beans.getEnvironment()
                        .getPropertySources()
                        .addFirst(new MapPropertySource("test", Map.of("olc.client-timeout", "400ms"))));

        gateway.open(stream());
        RawClient uploader = gateway.connect().write(chat().head() + "{");

        backend.next().awaitClose();
        uploader.awaitClose();
        assertThat(gateway.records())
                .map(record -> record.get("outcome").asString())
                .containsExactly("cancelled", "cancelled");
    }

    @Test
    void aLargeBodyArrivesWholeAndLeavesItsConnectionFitForTheNext() {
        TestGateway gateway = rig.gateway(file("idle: 1m"));
        String numbers = IntStream.range(0, 200_000).mapToObj(Integer::toString).collect(Collectors.joining(" "));
        RawClient client = gateway.open(stream("'padding':'" + numbers + "'"));
        BackendCall call = backend.next();

        assertThat(call.body())
                .contains("\"include_usage\":true", "\"" + numbers + "\"")
                .endsWith("}");
        call.beginStream().endStream(3, 1);
        assertThat(client.response().status()).isEqualTo(200);
        client.write(stream("'padding':'next'"));
        assertThat(backend.next().body()).contains("next");
    }

    @Test
    void bodiesPastTheBudgetAreRefusedUntilThereIsRoom() {
        TestGateway gateway = rig.ownGateway(
                file("idle: 1m"),
                beans -> beans.registerBean(MemoryBudget.class, () -> new MemoryBudget(15_000, 1, Clock.SYSTEM)));
        Request large = stream("'padding':'" + "x".repeat(10_000) + "'");
        RawClient first = gateway.connect().write(large.head() + large.body().substring(0, 9000));
        gateway.awaitMetric("olc_buffered_body_bytes", large.body().length());

        assertThat(gateway.send(large).verdict()).isEqualTo("429 overloaded");
        first.write(large.body().substring(9000));
        backend.next().beginStream().chunk(token("a"));
        gateway.awaitMetric("olc_buffered_body_bytes", 0);
        gateway.open(large);

        assertThat(backend.next().body()).contains("padding");
    }

    @Test
    void aBackendThatNeverBeginsTimesOutThoughItSendsComments() {
        TestGateway gateway = rig.gateway(file("first-token: 300ms"));
        assertThat(gateway.send(chat()).verdict()).isEqualTo("504 upstream_timeout");
        backend.next().awaitClose();

        backend.always(call -> {
            call.beginStream();
            // Until a write fails, when the gateway has hung up.
            while (!Thread.currentThread().isInterrupted()) {
                call.chunk(": ping\n\n");
                LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
            }
        });
        assertThat(gateway.send(stream()).body()).contains("upstream_timeout");
        assertThat(gateway.counted("olc_tokens_total")).isZero();
    }

    @Test
    void aStreamThatFallsSilentEndsWithAnError() {
        backend.always(call -> call.beginStream().chunk(token("a")));
        TestGateway gateway = rig.gateway(file("idle: 200ms"));

        assertThat(gateway.send(stream()).body()).startsWith(token("a")).contains("upstream_timeout");
        backend.next().awaitClose();
        assertThat(gateway.charges()).containsExactly("200 failed ~10+1");
    }

    @Test
    void pipelinedCallsAreAnsweredInTurnOverOneBackendConnection() {
        RawClient client = rig.gateway(file("idle: 1m")).open(stream()).write(stream());

        for (String text : new String[] {"first", "second"}) {
            BackendCall call = backend.next().beginStream().chunk(token(text));
            client.readUntil(text);
            call.endStream(1, 1);
            assertThat(client.response().body()).isEqualTo(token(text) + DONE);
        }
        assertThat(backend.openConnections()).isOne();
    }

    /** As nginx speaks to its upstreams unless told otherwise. */
    @Test
    void anHttp10ClientGetsAStreamWithoutChunks() {
        RawClient client = rig.gateway(file("idle: 1m"))
                .connect()
                .write(stream().head().replace("HTTP/1.1", "HTTP/1.0")
                        + stream().body());
        BackendCall call = backend.next().beginStream().chunk(token("a"));
        client.readUntil("a");
        call.endStream(1, 1);

        Response response = client.response();
        assertThat(response.header("transfer-encoding")).isNull();
        assertThat(response.body()).isEqualTo(token("a") + DONE);
    }

    @Test
    void aClientThatAsksLeaveToSendItsBodyGetsIt() {
        backend.always(call -> call.complete(1, 1));
        RawClient client = rig.gateway(file("idle: 1m"))
                .connect()
                .write(chat().header("Expect", "100-continue").head());

        assertThat(client.response().status()).isEqualTo(100);
        assertThat(client.write(chat().body()).response().status()).isEqualTo(200);
    }
}
