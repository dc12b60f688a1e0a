package io.olc.decision;

import static java.util.Objects.requireNonNullElse;

import io.olc.llm.request.LlmRequest;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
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
        @Nullable Long maxTokens) {
    /** @throws IllegalArgumentException if it is at fault, with a message for the operator */
    public void check(Snapshot snapshot) {
        for (String tag : requireNonNullElse(tags(), Map.<String, String>of()).keySet()) {
            if (!snapshot.config().tags().containsKey(tag)) {
                throw new IllegalArgumentException("The file declares no tag '" + tag + "'. It declares "
                        + snapshot.config().tags().keySet() + ".");
            }
        }
        if (Stream.of(headers(), tags())
                .anyMatch(map -> map != null && map.values().stream().anyMatch(Objects::isNull))) {
            throw new IllegalArgumentException("A header or a tag needs a value.");
        }
        if (Stream.of(inputTokens(), maxTokens())
                .anyMatch(count -> count != null && (count < 0 || count > LlmRequest.MAX_OUTPUT_TOKENS))) {
            throw new IllegalArgumentException("A count of tokens must be from 0 to 10^12.");
        }
    }
}
