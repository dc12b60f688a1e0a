package io.olc.app.tracing;

import io.micrometer.tracing.Span;
import io.micrometer.tracing.otel.bridge.OtelPropagator;
import io.micrometer.tracing.propagation.Propagator;
import io.olc.call.Call;
import io.olc.call.CallTracer;
import io.olc.decision.RequestHead;
import io.olc.usage.UsageRecord;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.context.support.GenericApplicationContext;

/** Makes spans with Micrometer. OpenTelemetry's SDK sends them from a bounded queue, on a thread of its own. */
public final class OtlpTracer implements CallTracer, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(OtlpTracer.class);
    private static final long LAST_EXPORT_SECONDS = 3;

    private final OpenTelemetrySdk sdk;
    private final Propagator propagator;

    private OtlpTracer(Map<String, String> properties) {
        sdk = AutoConfiguredOpenTelemetrySdk.builder()
                .addPropertiesCustomizer(found -> properties)
                .disableShutdownHook()
                .build()
                .getOpenTelemetrySdk();
        propagator = new OtelPropagator(sdk.getPropagators(), sdk.getTracer("io.olc"));
    }

    /** A platform may set the variables for every pod, so ones that cannot be used do not stop the gateway. */
    public static void addTo(GenericApplicationContext context, Map<String, String> properties) {
        // The SDK's own log would write to standard error from an event loop.
        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();
        try {
            OtlpTracer tracer = new OtlpTracer(properties);
            context.registerBean(OtlpTracer.class, () -> tracer);
            log.info("Tracing is on");
        } catch (RuntimeException e) {
            log.error(
                    "Tracing is off. Check the OTEL_* variables; the protocol must be http/protobuf. {}",
                    ExceptionUtils.getRootCauseMessage(e));
        }
    }

    @Override
    public CallSpan begin(RequestHead head) {
        Span span = propagator
                .extract(head, RequestHead::header)
                .kind(Span.Kind.SERVER)
                .start();
        return new CallSpan() {
            @Override
            public String traceParent() {
                Map<String, String> headers = new HashMap<>();
                propagator.inject(span.context(), headers, (unused, name, value) -> headers.put(name, value));
                return Objects.requireNonNull(headers.get(PARENT_HEADER));
            }

            @Override
            public void end(Call call, UsageRecord record) {
                if (!span.isNoop()) {
                    SpanAttributes.describe(span, call, record);
                }
                span.end();
            }
        };
    }

    @Override
    public void close() {
        sdk.shutdown().join(LAST_EXPORT_SECONDS, TimeUnit.SECONDS);
    }
}
