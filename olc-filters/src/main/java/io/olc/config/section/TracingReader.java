package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Value;
import io.olc.model.settings.GatewayConfig.Tracing;
import java.net.URI;
import java.util.List;

/** Reads {@code tracing}. */
public final class TracingReader {
    private TracingReader() {}

    public static Tracing read(Value value) {
        Section tracing = value.section("otlp", "sample");
        return new Tracing(
                tracing.get("otlp", TracingReader::tracesUrl).orElse(null),
                tracing.get("sample", share -> Quantities.decimal(share, 0, 1)).orElse(null));
    }

    /** People paste a receiver's URL with the signal's path and without it. */
    private static URI tracesUrl(Value value) {
        String url = Addresses.server(value, List.of("http", "https")).toString();
        return URI.create(url.replaceFirst("(/v1/traces)?/*$", "") + "/v1/traces");
    }
}
