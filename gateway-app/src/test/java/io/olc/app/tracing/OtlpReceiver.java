package io.olc.app.tracing;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import io.netty.util.NetUtil;
import io.olc.app.rig.Io;
import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.trace.v1.ResourceSpans;
import io.opentelemetry.proto.trace.v1.Span;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Takes OTLP/HTTP on loopback, and decodes it with OpenTelemetry's own protobuf classes. */
final class OtlpReceiver implements AutoCloseable {
    final List<ResourceSpans> received = new CopyOnWriteArrayList<>();
    final List<Headers> headers = new CopyOnWriteArrayList<>();
    private final HttpServer server = Io.get(() -> HttpServer.create(new InetSocketAddress(NetUtil.LOCALHOST4, 0), 0));

    OtlpReceiver() {
        server.createContext("/v1/traces", exchange -> {
            headers.add(exchange.getRequestHeaders());
            received.addAll(ExportTraceServiceRequest.parseFrom(exchange.getRequestBody())
                    .getResourceSpansList());
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Waits for the span of the call that got this response. */
    Span spanOf(Response response) {
        Rig.eventually(() -> assertThat(spansOf(response)).hasSize(1));
        return spansOf(response).get(0);
    }

    List<Span> spansOf(Response response) {
        return received.stream()
                .flatMap(resource -> resource.getScopeSpansList().stream())
                .flatMap(scope -> scope.getSpansList().stream())
                .filter(span -> response.header("x-request-id")
                        .equals(values(span.getAttributesList()).get("olc.request_id")))
                .toList();
    }

    static Map<String, Object> values(List<KeyValue> attributes) {
        return attributes.stream()
                .collect(Collectors.toMap(
                        KeyValue::getKey,
                        attribute -> attribute
                                .getValue()
                                .getAllFields()
                                .values()
                                .iterator()
                                .next()));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
