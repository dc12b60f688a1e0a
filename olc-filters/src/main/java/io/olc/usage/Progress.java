package io.olc.usage;

import org.jspecify.annotations.Nullable;

/** What a running call has used so far, by the gateway's count. It stays on the bill if the call never ends. */
public record Progress(
        long startMillis,
        String requestId,
        String tenant,
        @Nullable String model,
        boolean modelKnown,
        @Nullable String servedModel,
        long inputTokens,
        long outputTokens,
        long spend) {}
