package io.olc.filter;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request to explain. Left out, it is a short chat call from loopback.
 *
 * @param key an API key or token, in place of {@code tenant} and {@code keyId}
 * @param path may have a query
 * @param tags values for declared tags, in place of their sources
 * @param body as the caller would send it, in place of {@code model} and {@code stream}
 * @param inputTokens in place of the estimate
 * @param maxTokens in place of the body's cap
 */
public record Sample(
        @Nullable String tenant,
        @Nullable String keyId,
        @Nullable String key,
        @Nullable String model,
        @Nullable String path,
        @Nullable String method,
        @Nullable String ip,
        @Nullable Map<String, String> headers,
        @Nullable Map<String, String> tags,
        @Nullable String body,
        @Nullable Boolean stream,
        @Nullable Long inputTokens,
        @Nullable Long maxTokens) {}
