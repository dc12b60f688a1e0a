package io.olc.app.tracing;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.tracing.OtlpReceiver.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.google.protobuf.ByteString;
import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Request;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.TestGateway;
import io.olc.model.settings.GatewayConfig.Tracing;
import io.opentelemetry.proto.trace.v1.Span;
import io.opentelemetry.proto.trace.v1.Status;
import java.net.URI;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.support.GenericApplicationContext;

class TracingTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String CALLERS_SPAN = "00f067aa0ba902b7";
    private static final String SAMPLED = "00-" + TRACE + "-" + CALLERS_SPAN + "-01";
    private static final String ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT";

    @Test
    void aSpanTellsOfItsCallsWaitDecisionEndpointAndTokens() {
        OtlpReceiver receiver = rig.closing(new OtlpReceiver());
        ScriptedBackend backend = rig.backend();
        TestGateway gateway = rig.ownGateway(
                """
                pools: {main: {endpoints: ['%s'], models: [m], concurrency: 1}}
                aliases: {chat: m}
                routes: [{id: x, uri: '%<s', predicates: [Path=/x/**]}]
                tenants: {search: {keys: [{id: web, key: sk-secret}]}}
                rules: [{name: few, match: {model: m}, limits: {requests: 2, reset: day}}]
                """.formatted(backend.url()),
                Map.of(
                        ENDPOINT,
                        receiver.url(),
                        "OTEL_BSP_SCHEDULE_DELAY",
                        "10",
                        "OTEL_EXPORTER_OTLP_HEADERS",
                        "x-team=ml"),
                beans -> {});
        Request call = chat().key("sk-secret");

        RawClient first = gateway.open(call.header("traceparent", "malformed"));
        BackendCall running = backend.next();
        RawClient second = gateway.open(call.model("chat")
                .header("traceparent", SAMPLED)
                .header("tracestate", "a=1")
                .header("x-request-id", "edge-42"));
        Rig.eventually(() -> assertThat(gateway.metrics().sum("olc_queued")).isEqualTo(1));
        gateway.clock().advance(Duration.ofMillis(700));
        running.answer(400, "{\"error\":{\"message\":\"Hi there is no prompt\"}}");
        BackendCall waited = backend.next();
        waited.complete(11, 7);

        Span served = receiver.spanOf(second.response());
        assertThat(served.getName()).isEqualTo("chat chat");
        assertThat(hex(served.getTraceId())).isEqualTo(TRACE);
        assertThat(hex(served.getParentSpanId())).isEqualTo(CALLERS_SPAN);
        assertThat(waited.headers().getAll("traceparent")).containsExactly(parentFor(served) + "01");
        assertThat(waited.headers().getAll("tracestate")).containsExactly("a=1");
        assertThat(values(served.getAttributesList()))
                .contains(
                        entry("gen_ai.operation.name", "chat"),
                        entry("gen_ai.request.model", "chat"),
                        entry("gen_ai.response.model", "m"),
                        entry("gen_ai.usage.input_tokens", 11L),
                        entry("gen_ai.usage.output_tokens", 7L),
                        entry("olc.tenant", "search"),
                        entry("olc.caller_request_id", "edge-42"),
                        entry("olc.outcome", "completed"),
                        entry("olc.priority", "standard"),
                        entry("olc.endpoint", backend.url().toString()),
                        entry("olc.queue_ms", 700L),
                        entry("olc.wait_reason", "concurrency"));

        Span failed = receiver.spanOf(first.response());
        assertThat(failed.getStatus().getCode()).isEqualTo(Status.StatusCode.STATUS_CODE_ERROR);
        assertThat(values(failed.getAttributesList())).containsEntry("error.type", "400");
        assertThat(running.headers().get("traceparent")).startsWith(parentFor(failed));

        backend.always(each -> each.complete(1, 1));
        Span passedOn = receiver.spanOf(
                gateway.send(Request.get("/x/other?key=sk-secret").key("sk-secret")));
        assertThat(passedOn.getName()).isEqualTo("GET");
        assertThat(backend.next().headers().get("traceparent")).startsWith(parentFor(passedOn));

        gateway.send(call);
        Span refused = receiver.spanOf(gateway.send(call));
        assertThat(refused.getStatus().getCode()).isNotEqualTo(Status.StatusCode.STATUS_CODE_ERROR);
        assertThat(values(refused.getAttributesList()))
                .contains(
                        entry("olc.outcome", "refused"),
                        entry("olc.rule", "few"),
                        entry("http.response.status_code", 429L));

        Span madeUp = receiver.spanOf(gateway.send(call.model("y".repeat(500))));
        assertThat(madeUp.getName()).isEqualTo("chat");
        assertThat(values(madeUp.getAttributesList())).containsEntry("gen_ai.request.model", "y".repeat(256));

        assertThat(receiver.received.toString()).contains("olc-gateway").doesNotContain("Hi there", "sk-secret");
        assertThat(receiver.headers.get(0).getFirst("x-team")).isEqualTo("ml");
    }

    @Test
    void theFileSamplesNewTracesAndAStopSendsTheLastSpans() {
        OtlpReceiver receiver = rig.closing(new OtlpReceiver());
        ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));
        TestGateway gateway = rig.ownGateway(
                """
                pools: {main: {endpoints: ['%s'], models: [m]}}
                tracing: {otlp: '%s/v1/traces/', sample: 0}
                """.formatted(backend.url(), receiver.url()),
                Map.of(
                        ENDPOINT,
                        rig.unreachable().toString(),
                        "OTEL_TRACES_SAMPLER",
                        "always_on",
                        "OTEL_BSP_SCHEDULE_DELAY",
                        "1h"),
                beans -> {});

        Response dropped = gateway.send(chat());
        Response kept = gateway.send(chat().header("traceparent", SAMPLED));
        gateway.awaitIdle();
        gateway.bean(OtlpTracer.class).close();

        assertThat(receiver.spansOf(kept)).hasSize(1);
        assertThat(receiver.spansOf(dropped)).isEmpty();
        assertThat(backend.next().headers().get("traceparent")).matches("00-\\w{32}-\\w{16}-0[02]");
    }

    @Test
    void itIsOffUntilAReceiverIsNamedAndCanBeTurnedOff() {
        Tracing file = new Tracing(URI.create("http://127.0.0.1:4318/v1/traces"), null);

        assertThat(OtelProperties.of(new Tracing(null, 0.5), Map.of("OTEL_SERVICE_NAME", "a", ENDPOINT, "")))
                .isEmpty();
        assertThat(OtelProperties.of(file, Map.of("OTEL_SDK_DISABLED", "TRUE"))).isEmpty();
        assertThat(OtelProperties.of(file, Map.of("OTEL_TRACES_EXPORTER", "none")))
                .isEmpty();
        assertThat(OtelProperties.of(file, Map.of("OTEL_SERVICE_NAME", "a"))).containsEntry("otel.service.name", "a");
    }

    @Test
    void variablesThatCannotBeUsedLeaveItOff() {
        var context = new GenericApplicationContext();
        var variables = Map.of(ENDPOINT, rig.unreachable().toString(), "OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");

        OtlpTracer.addTo(context, OtelProperties.of(Tracing.UNSET, variables));

        assertThat(context.getBeanDefinitionNames()).isEmpty();
    }

    private static String parentFor(Span span) {
        return "00-" + hex(span.getTraceId()) + "-" + hex(span.getSpanId()) + "-";
    }

    private static String hex(ByteString id) {
        return HexFormat.of().formatHex(id.toByteArray());
    }
}
