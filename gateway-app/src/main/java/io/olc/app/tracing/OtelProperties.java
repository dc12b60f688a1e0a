package io.olc.app.tracing;

import io.olc.model.settings.GatewayConfig.Tracing;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** The settings of OpenTelemetry's SDK: the gateway's defaults, then the {@code OTEL_*} variables, then the file. */
public final class OtelProperties {
    private static final String ENDPOINT = "otel.exporter.otlp.endpoint";
    private static final String TRACES_ENDPOINT = "otel.exporter.otlp.traces.endpoint";

    private OtelProperties() {}

    /** Empty if tracing is off, which it is until something names a receiver. */
    public static Map<String, String> of(Tracing file, Map<String, String> environment) {
        Map<String, String> properties = new HashMap<>();
        properties.put("otel.exporter.otlp.protocol", "http/protobuf");
        properties.put("otel.attribute.value.length.limit", "256");
        for (Map.Entry<String, String> variable : environment.entrySet()) {
            if (variable.getKey().startsWith("OTEL_") && !variable.getValue().isBlank()) {
                properties.put(variable.getKey().toLowerCase(Locale.ROOT).replace('_', '.'), variable.getValue());
            }
        }
        if (file.otlp() != null) {
            properties.put(TRACES_ENDPOINT, file.otlp().toString());
            properties.put("otel.exporter.otlp.traces.protocol", "http/protobuf");
        }
        if (file.sample() != null) {
            properties.put("otel.traces.sampler", "parentbased_traceidratio");
            properties.put("otel.traces.sampler.arg", file.sample().toString());
        }
        if (!properties.getOrDefault("otel.resource.attributes", "").contains("service.name=")) {
            properties.putIfAbsent("otel.service.name", "olc-gateway");
        }
        // Metrics are scraped, and logs go to standard error.
        properties.put("otel.metrics.exporter", "none");
        properties.put("otel.logs.exporter", "none");
        // Other formats reach the backend as the caller sent them.
        properties.put("otel.propagators", "tracecontext");
        boolean off = !(properties.containsKey(ENDPOINT) || properties.containsKey(TRACES_ENDPOINT))
                || Boolean.parseBoolean(properties.get("otel.sdk.disabled"))
                || "none".equals(properties.get("otel.traces.exporter"));
        return off ? Map.of() : properties;
    }
}
