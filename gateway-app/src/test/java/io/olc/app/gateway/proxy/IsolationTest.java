package io.olc.app.gateway.proxy;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.call.MemoryBudget;
import io.olc.model.Clock;
import io.olc.proxy.client.OpenCalls;
import io.olc.proxy.client.UnownedConnections;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever one caller makes the gateway hold, another is served. The budgets are small, so that the tests are quick. */
class IsolationTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend();

    private TestGateway start(String more) {
        return rig.ownGateway("""
                pools: {main: {endpoints: ['%s'], models: [m], concurrency: unlimited}}
                tenants: {good: {keys: [good]}, bad: {keys: [bad]}, worse: {keys: [worse]}}
                """.formatted(backend.url()) + more, beans -> {
            beans.registerBean(
                    UnownedConnections.class, () -> new UnownedConnections(400_000, 1000, Duration.ofMinutes(1)));
            beans.registerBean(OpenCalls.class, () -> new OpenCalls(400_000, 1000, Clock.SYSTEM));
            beans.registerBean(MemoryBudget.class, () -> new MemoryBudget(400_000, 1, Clock.SYSTEM));
        });
    }

    private static Request padded(int bytes) {
        return chat("'user':'" + "x".repeat(bytes) + "'");
    }

    private void assertServed(TestGateway gateway, Request request) {
        RawClient client = gateway.open(request.key("good").header("X-Good", "yes"));
        Rig.eventually(() ->
                assertThat(backend.calls()).anyMatch(call -> call.headers().contains("X-Good")));
        backend.calls().stream()
                .filter(call -> call.headers().contains("X-Good"))
                .reduce((one, last) -> last)
                .orElseThrow()
                .complete(1, 1);
        assertThat(client.response().status()).isEqualTo(200);
    }

    @Test
    void connectionsThatNoCallOwnsGiveWayAndRunningCallsDoNot() {
        TestGateway gateway = start("");
        Request chunked =
                stream("'user':'" + "x".repeat(5000) + "'").key("good").header("Transfer-Encoding", "chunked");
        RawClient streaming = gateway.connect()
                .write(chunked.head() + chunked.body().replaceAll("(?s)(.)", "1\r\n$0\r\n") + "0\r\n\r\n");
        BackendCall running = backend.next().beginStream().chunk(BackendCall.token("a"));
        String afterARequest = Request.get("/none").head();

        RawClient longHead = gateway.connect().write("POST / HTTP/1.1\r\n" + "a: b\r\n".repeat(7000));
        assertThat(longHead.response().verdict()).isEqualTo("429 overloaded");
        RawClient secondHead = gateway.connect().write(afterARequest + "POST / HTTP/1.1\r\n" + "a: b\r\n".repeat(3000));
        assertThat(secondHead.response().status()).isEqualTo(404);
        assertThat(secondHead.response().status()).isEqualTo(429);

        List<RawClient> burst = Stream.generate(gateway::connect).limit(150).toList();
        assertThat(burst)
                .allMatch(client -> client.write(Request.get("/v1/models").key("good"))
                                .response()
                                .status()
                        == 200);
        List<RawClient> silent = Stream.generate(gateway::connect).limit(400).toList();
        silent.get(0).awaitClose();

        assertServed(gateway, chat());
        running.endStream(1, 1);
        assertThat(streaming.response().body()).endsWith(BackendCall.DONE);
    }

    @Test
    void aHeadHasADeadline() {
        TestGateway gateway = rig.ownGateway(
                "pools: {main: {endpoints: ['%s'], models: [m]}}\n".formatted(backend.url()),
                beans -> beans.registerBean(
                        UnownedConnections.class, () -> new UnownedConnections(1 << 20, 100, Duration.ofMillis(400))));

        assertThat(gateway.connect()
                        .write("POST / HTTP/1.1\r\nhost: a")
                        .response()
                        .verdict())
                .isEqualTo("408 invalid_request");
    }

    @Test
    void aTenantGetsOnlyAShareOfTheOpenCalls() {
        TestGateway gateway = start("");
        List<RawClient> flood =
                Stream.generate(() -> gateway.open(chat().key("bad"))).limit(40).toList();

        Rig.eventually(() -> assertThat(
                        backend.calls().size() + gateway.metrics().sum("olc_refusals_total", "rule=gateway:memory"))
                .isEqualTo(flood.size()));
        assertThat(backend.calls()).hasSizeBetween(15, 21);
        assertServed(gateway, chat());
    }

    @Test
    void stalledUploadsHoldOnlyWhatCameAndGiveWay() {
        TestGateway gateway = start("");
        for (String key : List.of("bad", "worse")) {
            gateway.connect()
                    .write(chat().key(key).header("Content-Length", 370_000).head() + " ".repeat(145_000));
        }
        Rig.eventually(() ->
                assertThat(gateway.metrics().sum("olc_buffered_body_bytes")).isBetween(145_000L, 375_000L));

        assertServed(gateway, padded(110_000));
        assertThat(gateway.metrics().sum("olc_refusals_total", "rule=gateway:memory"))
                .isPositive();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "routes: [{id: r, uri: 'olc://main', predicates: [Path=/v1/**], filters: [{name: Retry, args: {methods: POST}}]}]\n"
            })
    void bodiesThatWereSentCrowdNoOneOut(String routes) {
        TestGateway gateway = start(routes);
        List<RawClient> clients = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            RawClient client = gateway.open(
                    chat("'stream':true,'user':'" + "x".repeat(100_000) + "'").key("bad"));
            clients.add(client);
            BackendCall call = backend.next();
            assertThat(call.body()).hasSizeGreaterThan(100_000);
            // The backend can have it all before the gateway learns that its write is done.
            call.beginStream().chunk(": read\n\n");
            client.readUntil(": read");
        }

        backend.calls().forEach(call -> call.endStream(1, 1));

        assertThat(clients).allMatch(client -> client.response().status() == 200);
    }
}
