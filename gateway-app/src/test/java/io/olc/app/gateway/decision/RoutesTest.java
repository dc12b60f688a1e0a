package io.olc.app.gateway.decision;

import static io.olc.app.rig.BackendCall.token;
import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Request.stream;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.WebsocketClientSpec;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.WebsocketServerSpec;

/** Routes that the file declares. */
class RoutesTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String POOL = "olc://main";
    private static final String URL = "the backend's URL";
    private static final String PREFIXED = "/x/v1/chat/completions";
    private static final String RETRY = "filters: [StripPrefix=1, {name: Retry, args: {retries: 1, methods: POST}}]";

    private final ScriptedBackend backend = rig.backend();
    private TestGateway gateway;

    private void route(String uri, String rest) {
        String route = "  - {id: declared, uri: '%s', predicates: [Path=/x/**], %s}\n"
                .formatted(uri.equals(URL) ? backend.url() : uri, rest);
        gateway = rig.gateway(Spending.file(backend.url()).replace("routes:\n", "routes:\n" + route));
    }

    @ParameterizedTest
    @ValueSource(strings = {POOL, URL})
    void inferenceIsMeteredUnderAPrefixAndPassesRouteFilters(String uri) {
        route(
                uri,
                "filters: [StripPrefix=1, 'AddRequestHeader=X-In,a', 'AddResponseHeader=X-Out,b', 'AddRequestParameter=q,c']");
        RawClient client = gateway.open(stream().to(PREFIXED));
        BackendCall call = backend.next().beginStream().chunk(token("early"));
        client.readUntil("early");
        call.endStream(7, 3);

        assertThat(client.response().header("X-Out")).isEqualTo("b");
        assertThat(call.target()).isEqualTo("/v1/chat/completions?q=c");
        assertThat(call.headers().get("X-In")).isEqualTo("a");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 10));
    }

    @ParameterizedTest
    @ValueSource(strings = {POOL, URL})
    void aCallRewrittenIntoInferenceIsMetered(String uri) {
        backend.always(call -> call.complete(7, 3));
        route(uri, "filters: [SetPath=/v1/chat/completions]");

        assertThat(gateway.send(chat().to("/x/ask")).status()).isEqualTo(200);
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 10));
    }

    @ParameterizedTest
    @ValueSource(strings = {POOL, URL})
    void aFilterMayChooseTheHostHeader(String uri) {
        route(uri, "filters: [StripPrefix=1, SetRequestHostHeader=models.example]");
        gateway.open(chat().to(PREFIXED));

        assertThat(backend.next().headers().getAll("Host")).containsExactly("models.example");
    }

    @Test
    void aBodyThatAPredicateHasReadIsStillMetered() {
        backend.always(call -> call.complete(7, 3));
        gateway = rig.ownGateway(
                """
                pools: {main: {endpoints: ["%s"], models: [m]}}
                routes:
                  - id: greetings
                    uri: olc://main
                    predicates: [{name: ReadBody, args: {inClass: java.lang.String, predicate: "#{@greets}"}}]
                    filters: ["AddResponseHeader=X-Route,greetings"]
                """.formatted(backend.url()),
                beans -> beans.registerBean(
                        "greets", Predicate.class, () -> body -> body.toString().contains("Hi")));

        assertThat(gateway.send(chat()).header("X-Route")).isEqualTo("greetings");
        assertThat(gateway.charges()).containsExactly("200 completed 7+3");
    }

    @Test
    void leavingAServiceStopsItAndCostsTheRoutesCost() {
        route(URL, "metadata: {cost: 500}");
        RawClient client = gateway.open(Request.get("/x/audio"));
        BackendCall call = backend.next();
        client.close();

        call.awaitClose();
        assertThat(gateway.charges()).containsExactly("499 cancelled ~500+0");
    }

    @Test
    void aPoolGetsOnlyInferencePaths() {
        route(POOL, "filters: [StripPrefix=1]");

        assertThat(gateway.send(chat().to("/x/sleep")).verdict()).isEqualTo("404 not_found");
        assertThat(gateway.send(chat().to("/x/y/v1/chat/completions")).verdict())
                .isEqualTo("404 not_found");
        assertThat(backend.calls()).isEmpty();
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(0, 0));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000})
    void aFilterMayChangeTheAnswerButNotItsCharge(int length) {
        backend.always(call -> call.answer(200, BackendCall.completion("x".repeat(length), 7, 3)));
        route(POOL, "filters: [StripPrefix=1, RemoveJsonAttributesResponseBody=usage]");

        assertThat(gateway.send(chat().to(PREFIXED)).json().propertyNames()).containsExactly("choices");
        assertThat(gateway.charges()).containsExactly("200 completed 7+3");
    }

    @Test
    void leavingWhileAFilterCollectsTheAnswerReleasesIt() {
        route(POOL, "filters: [StripPrefix=1, RemoveJsonAttributesResponseBody=usage]");
        RawClient client = gateway.open(chat().to(PREFIXED));
        BackendCall call = backend.next().begin("application/json").chunk("{\"a\":\"" + "x".repeat(200_000));
        client.close();

        call.awaitClose();
        assertThat(gateway.onlyRecord().get("outcome").asString()).isEqualTo("cancelled");
    }

    @ParameterizedTest
    @ValueSource(strings = {POOL, URL})
    void aRetriedCallIsChargedOnceAndKeepsNothingOfTheFirstAnswer(String uri) {
        route(uri, RETRY);
        RawClient client = gateway.open(chat().to(PREFIXED));
        backend.next().answer(503, "{}", "X-Failed: yes");
        BackendCall second = backend.next();
        second.complete(7, 3);

        Response response = client.response();
        assertThat(second.body()).isEqualTo(chat().body());
        assertThat(response.header("X-Failed")).isNull();
        assertThat(response.headers().getAll("Content-Type")).hasSize(1);
        assertThat(response.body()).isEqualTo(BackendCall.completion("Hello", 7, 3));
        assertThat(gateway.charges()).containsExactly("200 completed 7+3");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 10));
    }

    @Test
    void aRouteThatRetriesChecksTheKeyAndTheSizeBeforeItKeepsABody() {
        gateway = rig.gateway("""
                max-body: 1KiB
                routes: [{id: retried, uri: "%s", predicates: [Path=/x/**], %s}]
                tenants: {team: {keys: [sk-team]}}
                """.formatted(backend.url(), RETRY));
        Request unfinished = Request.post("/x/upload", "").header("Transfer-Encoding", "chunked");

        assertThat(gateway.open(unfinished).response().status()).isEqualTo(401);
        assertThat(gateway.open(unfinished.key("sk-team"))
                        .chunk("x".repeat(2000))
                        .response()
                        .status())
                .isEqualTo(413);
    }

    @Test
    void aServiceCostsWhatItReportsOrElseTheRoutesCost() {
        route(URL, "metadata: {cost: 500, usage-header: X-Used}");
        RawClient client = gateway.open(Request.post("/x/audio", "sound"));
        BackendCall call = backend.next();
        assertThat(Spending.of(gateway).tokens()).isEqualTo(500);
        call.answer(200, "{}", "X-Used: 42");
        client.response();
        for (int status : new int[] {200, 500}) {
            client.write(Request.post("/x/audio", "sound"));
            backend.next().answer(status, "{}");
            client.response();
        }

        assertThat(gateway.charges()).endsWith("200 completed 42+0", "200 completed ~500+0", "500 failed 0+0");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(3, 542));
    }

    @Test
    void otherBodiesStreamThroughUpToTheRoutesCap() {
        route(URL, "metadata: {max-body: 1KiB}");
        Request upload = Request.post("/x/upload", "").header("Transfer-Encoding", "chunked");
        RawClient client = gateway.open(upload).chunk("first");
        BackendCall call = backend.next();
        eventually(() -> assertThat(call.bodySoFar()).isEqualTo("first"));
        client.chunk("");
        call.begin("audio/wav").chunk("early");
        client.readUntil("early");
        call.drop();
        assertThat(client.response().whole()).isFalse();

        assertThat(gateway.open(upload).chunk("x".repeat(2000)).response().verdict())
                .isEqualTo("413 request_too_large");
        assertThat(gateway.charges()).containsExactly("200 failed 0+0", "413 refused 0+0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/x/other", PREFIXED})
    void aRoutesResponseTimeoutApplies(String path) {
        route(URL, "metadata: {response-timeout: 200ms}");

        assertThat(gateway.send(chat().to(path)).verdict()).isEqualTo("504 upstream_timeout");
        assertThat(gateway.charges()).containsExactly("504 failed 0+0");
    }

    @Test
    void anUnreachableServiceCostsOnlyTheRequest() {
        route(rig.unreachable().toString(), "metadata: {cost: 500}");

        assertThat(gateway.send(Request.get("/x/a")).verdict()).isEqualTo("502 upstream_error");
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 0));
    }

    @Test
    void aFilterMayReadALongBodyWholeUpToItsLimit() {
        backend.always(call -> call.answer(200, "{}"));
        route(URL, "filters: [{name: CacheRequestBody, args: {bodyClass: java.lang.String}}]");

        assertThat(gateway.send(Request.post("/x/y", "a".repeat(300_000))).status())
                .isEqualTo(200);
        assertThat(gateway.send(Request.post("/x/y", "a".repeat((8 << 20) + 1))).body())
                .contains("request_too_large", "decode");
    }

    @Test
    void anAnswerTooLongForAFilterToDecodeIsTheBackendsFault() {
        backend.always(call -> call.answer(200, "{\"text\":\"" + "a".repeat(8 << 20) + "\"}"));
        route(URL, "filters: [RemoveJsonAttributesResponseBody=secret]");

        var logged = new ListAppender<ILoggingEvent>();
        logged.start();
        Logger netty = (Logger) LoggerFactory.getLogger("reactor.netty");
        netty.addAppender(logged);
        rig.closing(() -> netty.detachAppender(logged));

        var response = gateway.send(Request.get("/x/y"));

        assertThat(response.verdict()).isEqualTo("502 upstream_error");
        assertThat(response.body()).contains("too large");
        gateway.awaitIdle();
        assertThat(List.copyOf(logged.list))
                .as("a buffer released twice")
                .noneMatch(event -> event.getLevel().equals(Level.ERROR));
    }

    @Test
    void anAnswerMayHaveLargeHeaders() {
        backend.always(call -> call.answer(200, "{}", "X-Large: " + "a".repeat(60_000)));
        route(URL, "filters: [RemoveResponseHeader=X-Large]");

        assertThat(gateway.send(Request.get("/x/y")).status()).isEqualTo(200);
    }

    @Test
    void aWebSocketIsOneCallAndCarriesLargeFrames() {
        String audio = "a".repeat(200_000);
        DisposableServer echo = HttpServer.create()
                .host("127.0.0.1")
                .port(0)
                .handle((request, response) -> response.sendWebsocket(
                        (in, out) -> out.sendString(in.receive().asString()),
                        WebsocketServerSpec.builder()
                                .maxFramePayloadLength(audio.length())
                                .build()))
                .bindNow();
        rig.closing(echo::disposeNow);
        route("ws://127.0.0.1:" + echo.port(), "metadata: {cost: 5}");

        String echoed = HttpClient.newConnection()
                .websocket(WebsocketClientSpec.builder()
                        .maxFramePayloadLength(audio.length())
                        .build())
                .uri(URI.create("ws://" + gateway.url().getAuthority() + "/x/live"))
                .handle((in, out) -> out.sendString(Mono.just(audio))
                        .then()
                        .then(in.receive().asString().next()))
                .blockLast(Duration.ofSeconds(20));

        assertThat(echoed).isEqualTo(audio);
        assertThat(gateway.records()).hasSize(1);
        assertThat(Spending.of(gateway)).isEqualTo(new Spending(1, 5));
    }

    @ParameterizedTest
    @CsvSource({"200,{}", "204,''"})
    void aCallEndsWithItsLastByteHoweverLateTheFrameworkCompletes(int status, String body) {
        backend.always(call -> call.answer(status, body));
        gateway = rig.ownGateway(
                "routes: [{id: plain, uri: '%s', predicates: [Path=/x/**]}]".formatted(backend.url()),
                beans -> beans.registerBean(Lingering.class, Lingering::new));

        gateway.open(Request.get("/x/y"));
        backend.next();

        assertThat(gateway.charges()).containsExactly(status + " completed 0+0");
    }

    /** Never completes, once the framework has written the answer. */
    private record Lingering() implements GlobalFilter, Ordered {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return chain.filter(exchange).then(Mono.never());
        }

        @Override
        public int getOrder() {
            return NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER - 1;
        }
    }
}
