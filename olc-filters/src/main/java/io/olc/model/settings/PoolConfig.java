package io.olc.model.settings;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Interchangeable model servers.
 *
 * @param endpoints http or https, perhaps after {@link #DNS_PREFIX}, with an explicit port; the path is empty or a prefix that has no trailing slash
 * @param models exact names; empty when they are learnt from the endpoints
 * @param streamUsage whether the gateway may ask for usage in a stream whose caller did not
 * @param heartbeat null for the default, which ends at the first output; {@link #NO_HEARTBEAT} for none
 * @param allowFields the request fields that go through though they steer the server or hide work
 * @param shareCache whether tenants may hit each other's cached prompts
 */
public record PoolConfig(
        String name,
        List<URI> endpoints,
        List<String> models,
        @Nullable Secret apiKey,
        Timeouts timeouts,
        boolean streamUsage,
        QueueConfig queue,
        @Nullable Duration heartbeat,
        BackendTls tls,
        Set<String> allowFields,
        boolean shareCache) {

    /** Before an endpoint's scheme, makes each address of its host an endpoint. */
    public static final String DNS_PREFIX = "dns+";

    public static final Duration NO_HEARTBEAT = Duration.ZERO;

    public static boolean isHttps(URI endpoint) {
        return endpoint.getScheme().toLowerCase(Locale.ROOT).endsWith("https");
    }

    /** How long a backend may stay silent before its first output, and between outputs. */
    public record Timeouts(Duration firstToken, Duration idle) {
        public static final Timeouts DEFAULT = new Timeouts(Duration.ofMinutes(10), Duration.ofMinutes(5));
    }
}
