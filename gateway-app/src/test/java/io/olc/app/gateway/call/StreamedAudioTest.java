package io.olc.app.gateway.call;

import static io.olc.app.gateway.call.AudioTest.field;
import static io.olc.app.gateway.call.AudioTest.part;
import static io.olc.app.gateway.call.AudioTest.seconds;
import static io.olc.app.gateway.call.AudioTest.upload;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.call.Limiter;
import io.olc.call.MemoryBudget;
import io.olc.model.Clock;
import io.olc.proxy.client.UnownedConnections;
import io.olc.testing.TestRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StreamedAudioTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    /** 70 seconds, and too large to be held as a matter of course. */
    private static final String FILE = file(1_120_000);

    private static final String MODEL = field("model", "whisper");
    private static final String ANSWER = "{\"usage\":{\"seconds\":61}}";

    private final ScriptedBackend backend = rig.backend();

    private static String file(int bytes) {
        return part("name=file; filename=a.mp3", "0123456789".repeat(bytes / 10));
    }

    private String config(String uri, String filters, String metadata) {
        return """
                pools: {p: {endpoints: ['%s', '%s'], models: [whisper, secret]}}
                tenants: {a: {keys: [sk-a], models: [whisper, whisper-1, once]}}
                aliases: {whisper-1: whisper}
                tags: {user: {body: /user}}
                rules:
                  - {name: banned, match: {user: eve}, admission: deny}
                  - {name: once, match: {model: once}, limits: [{requests: 1, reset: day}]}
                routes: [{id: audio, uri: '%s', predicates: [Path=/v1/audio/**], filters: [%s], metadata: {%s}}]
                """.formatted(
                        rig.unreachable(), backend.url(), uri.equals("url") ? backend.url() : uri, filters, metadata);
    }

    private TestGateway start(String uri) {
        return rig.gateway(config(uri, "", "max-body: 2MiB"));
    }

    /** Sends all but the last bytes of the file, and waits until the backend has them. */
    private BackendCall begin(RawClient client, Request request) {
        client.write(request.head() + request.body().substring(0, 1_100_000));
        BackendCall call = backend.next();
        eventually(() -> assertThat(call.bodySoFar().length()).isGreaterThan(1_099_000));
        return call;
    }

    private static RawClient finish(RawClient client, Request request) {
        return client.write(request.body().substring(1_100_000));
    }

    @Test
    void anUploadLargerThanTheRoomForBodiesPassesUnlessAPoolMustWaitForItsModel() {
        backend.always(call -> call.answer(200, "{}"));
        TestGateway gateway = rig.ownGateway(
                config("olc://p", "", "max-body: 20MiB"),
                beans -> beans.registerBean(MemoryBudget.class, () -> new MemoryBudget(1_000_000, 1, Clock.SYSTEM)));
        String large = file(3_200_000);

        assertThat(gateway.send(upload(field("model", "whisper-1"), field("priority", "-9"), large))
                        .status())
                .isEqualTo(200);
        assertThat(backend.next().body().equals(upload(MODEL, large).body())).isTrue();
        assertThat(gateway.send(upload(large, MODEL)).status()).isEqualTo(413);

        gateway.reload(config("url", "", "max-body: 20MiB"));
        assertThat(gateway.send(upload(large, MODEL)).status()).isEqualTo(200);
        assertThat(seconds(gateway)).containsExactly("~200", "0", "~200");
        assertThat(gateway.records().get(2).get("served_model").asString()).isEqualTo("whisper");
    }

    @ParameterizedTest
    @ValueSource(strings = {"olc://p", "url"})
    void theBackendGetsTheFileWhileItIsStillBeingSent(String uri) {
        TestGateway gateway = start(uri);
        Request request = upload(MODEL, FILE, field("stream", "false"), field("user", "bob"));
        RawClient client = gateway.connect();
        BackendCall call = begin(client, request);
        finish(client, request);
        call.answer(200, ANSWER);

        assertThat(client.response().body()).isEqualTo(ANSWER);
        assertThat(call.body().equals(request.body())).isTrue();
        assertThat(seconds(gateway)).containsExactly("61");
    }

    @ParameterizedTest
    @CsvSource({
        "olc://p, model, secret, 400",
        "olc://p, lora_path, secret, 403",
        "olc://p, user, eve, 403",
        "olc://p, priority, -9, 400",
        "olc://p, n, 2, 400",
        "olc://p, vllm_xargs, x, 400",
        "url, model, secret, 400"
    })
    void aLateFieldThatIsRefusedBreaksTheUploadOffBeforeItsEnd(String uri, String name, String value, int status) {
        TestGateway gateway = start(uri);
        Request request = upload(MODEL, FILE, field(name, value));
        RawClient client = gateway.connect();
        BackendCall call = begin(client, request);

        assertThat(finish(client, request).response().status()).isEqualTo(status);
        call.awaitClose();
        assertThat(call.bodySoFar().contains("--b--")).isFalse();
        assertThat(gateway.charges()).containsExactly(status + " refused 0+0");
    }

    @Test
    void onARouteToAUrlAModelAfterTheFileMeetsItsRulesAndTheRoutesCostHolds() {
        backend.always(call -> call.answer(200, ANSWER, backend.calls().size() == 1 ? "X-Used: 7" : "X-Other: 7"));
        TestGateway gateway = rig.gateway(config("url", "", "cost: 500, usage-header: X-Used"));

        assertThat(Stream.of("once", "once", "secret", "", "whisper")
                        .map(model -> gateway.send(upload(FILE, field("model", model)))
                                .status()))
                .containsExactly(200, 429, 403, 400, 200);
        assertThat(gateway.charges())
                .containsExactly(
                        "200 completed 7+0",
                        "429 refused 0+0",
                        "403 refused 0+0",
                        "400 refused 0+0",
                        "200 completed ~500+0");
        assertThat(seconds(gateway)).containsExactly("61", "0", "0", "0", "~61");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBudgetReservesTheWholeRecordingWhichKeepsItsTurnAtARule(boolean withRedis) {
        String yaml = """
                pools: {p: {endpoints: ['%s'], models: [whisper], concurrency: 1}}
                tenants: {a: {keys: [sk-a]}}
                prices: {currency: USD, models: {whisper: {audio-minute: 60}}}
                rules: [{name: r, per: tenant, max-wait: 5m, limits: [{concurrency: 1}, {spend: 430, reset: never}]}]
                """.formatted(backend.url());
        TestGateway gateway = withRedis
                ? rig.ownGateway(
                        yaml
                                + "redis: {url: '%s'}\n"
                                        .formatted(rig.closing(TestRedis.standalone())
                                                .url()),
                        beans -> {})
                : rig.gateway(yaml.replace("never", "day"));
        Request request = upload(MODEL, FILE);
        Supplier<String> limits =
                () -> gateway.send(Request.get("/olc/limits").key("sk-a")).body();

        for (int served = 0; served < 6; served++) {
            RawClient client = gateway.connect();
            BackendCall call = begin(client, request);
            RawClient waiter = gateway.open(upload(MODEL, file(10)));
            eventually(() -> assertThat(gateway.bean(Limiter.class).waiting()).isOne());
            finish(client, request);
            assertThat(call.body()).hasSameSizeAs(request.body());
            assertThat(limits.get()).contains("\"used\":" + (61 * served + 70) + ",");
            call.answer(200, ANSWER);
            backend.next().answer(400, "{}");
            assertThat(List.of(client, waiter))
                    .map(it -> it.response().status())
                    .containsExactly(200, 400);
            gateway.awaitIdle();
        }

        RawClient tooLong = gateway.connect();
        begin(tooLong, request);
        assertThat(finish(tooLong, request).response().verdict()).isEqualTo("429 insufficient_quota");
        gateway.awaitIdle();
        assertThat(limits.get()).contains("\"used\":366,");
    }

    @Test
    void aServerWithOneModelNeedsNoneNamedWhereNothingDependsOnIt() {
        backend.always(call -> call.answer(200, ANSWER));
        TestGateway gateway =
                rig.gateway("routes: [{id: a, uri: '%s', predicates: [Path=/v1/audio/**]}]\n".formatted(backend.url()));
        for (Request request : List.of(upload(file(10)), upload(FILE))) {
            assertThat(gateway.send(request).status()).isEqualTo(200);
            assertThat(backend.next().body().equals(request.body())).isTrue();
        }
        assertThat(seconds(gateway)).containsExactly("61", "61");
    }

    @Test
    void anUploadInChunksIsInvitedAndBoundedAndMustBeWhole() {
        backend.always(call -> call.answer(200, ANSWER));
        RawClient client = start("olc://p").connect();
        Request chunked = upload().header("Transfer-Encoding", "chunked");
        String form = upload(MODEL, FILE).body();

        assertThat(client.write(chunked.header("Expect", "100-continue").head())
                        .response()
                        .status())
                .isEqualTo(100);
        assertThat(client.chunk(form).chunk("").response().status()).isEqualTo(200);
        assertThat(backend.next().body().equals(form)).isTrue();
        assertThat(Stream.of(
                                upload(MODEL, FILE, FILE).body(),
                                MODEL + FILE,
                                upload(FILE, MODEL).body(),
                                upload(MODEL, file(10)).body())
                        .map(body -> client.write(chunked.head())
                                .chunk(body)
                                .chunk("")
                                .response()
                                .status()))
                .containsExactly(413, 400, 200, 200);
    }

    @Test
    void anEarlyAnswerOrRefusalReachesTheCallerWhoseConnectionGoesOn() {
        TestGateway gateway = start("olc://p");
        Request request = upload(MODEL, FILE);
        RawClient client = gateway.connect();
        assertThat(client.write(upload(field("model", "secret"), FILE))
                        .response()
                        .status())
                .isEqualTo(403);

        begin(client, request).write("HTTP/1.1 413 X\r\nContent-Length: 3\r\n\r\nbig");
        assertThat(client.response().body()).isEqualTo("big");

        BackendCall again = begin(finish(client, request), request);
        finish(client, request);
        again.answer(200, ANSWER);
        assertThat(client.response().status()).isEqualTo(200);
        assertThat(seconds(gateway)).containsExactly("0", "0", "61");
    }

    @Test
    void anUploadThatEitherSideLeavesCostsNothingAndIsNotSentAgain() throws IOException {
        TestGateway gateway = start("olc://p");
        RawClient leaving = gateway.connect();
        BackendCall call = begin(leaving, upload(MODEL, FILE));
        leaving.close();
        call.awaitClose();

        RawClient client = gateway.connect();
        begin(client, upload(MODEL, FILE));
        backend.close();
        assertThat(client.response().verdict()).isEqualTo("502 upstream_error");
        assertThat(gateway.charges()).containsExactly("499 cancelled 0+0", "502 failed 0+0");
        assertThat(seconds(gateway)).containsOnly("0");
    }

    @Test
    void aStalledUploadLosesItsSlot() {
        TestGateway gateway = rig.gateway(config("olc://p", "", "response-timeout: 300"));
        Request request = upload(MODEL, FILE);
        RawClient client =
                gateway.connect().write(request.head() + request.body().substring(0, 70_000));

        assertThat(client.response().body()).contains("did not arrive within");
        backend.next().awaitClose();
        gateway.awaitIdle();
    }

    @Test
    void aQueuedUploadIsNotTakenForAStalledOne() {
        TestGateway gateway = rig.ownGateway(
                "pools: {p: {endpoints: ['%s'], models: [whisper], concurrency: 1}}\n".formatted(backend.url()),
                beans -> beans.registerBean(
                        UnownedConnections.class, () -> new UnownedConnections(1 << 20, 100, Duration.ofMillis(400))));
        gateway.open(upload(MODEL, file(10)));
        BackendCall running = backend.next();
        var queued = CompletableFuture.supplyAsync(() -> gateway.send(upload(MODEL, FILE)));
        eventually(() -> assertThat(gateway.metrics().sum("olc_open_calls")).isEqualTo(2));

        Request stalled = upload(FILE, MODEL);
        gateway.connect()
                .write(stalled.head() + stalled.body().substring(0, 70_000))
                .awaitClose();
        gateway.connect().write(stalled.head()).awaitClose();
        backend.always(call -> call.answer(200, ANSWER));
        running.answer(200, ANSWER);

        assertThat(queued.join().status()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"olc://p", "url"})
    void aLimitOnSpendReservesAnUploadsWholeLength(String uri) {
        TestGateway gateway = rig.gateway(config(uri, "", "").replace("rules:", """
            prices: {currency: EUR, models: {whisper: {audio-minute: 0.6}, secret: {audio-minute: 1}}}
            rules:
              - {name: budget, match: {tenant: a}, limits: [{spend: 0.7, reset: day}]}"""));
        RawClient first = gateway.open(upload(MODEL, FILE));
        BackendCall running = backend.next();
        running.body();

        assertThat(gateway.send(upload(MODEL, FILE)).status()).isEqualTo(429);
        running.answer(200, "{\"usage\":{\"seconds\":0.5}}");
        assertThat(first.response().status()).isEqualTo(200);

        backend.always(call -> call.answer(200, ANSWER));
        gateway.clock().advance(Duration.ofDays(1));
        assertThat(gateway.send(upload(FILE, MODEL)).status()).isEqualTo(200);
    }

    @Test
    void aRouteThatRetriesHoldsTheUpload() {
        backend.always(call -> call.answer(backend.calls().size() == 1 ? 500 : 200, ANSWER));
        // The framework remembers the id of a route that retries, and would hold the other tests' bodies too.
        TestGateway gateway = rig.gateway(config("url", "{name: Retry, args: {retries: 1, methods: POST}}", "")
                .replace("id: audio", "id: retried-audio"));
        Request request = upload(MODEL, FILE);

        assertThat(gateway.send(request).status()).isEqualTo(200);
        assertThat(backend.calls().stream().map(call -> call.body().equals(request.body())))
                .containsExactly(true, true);
    }
}
