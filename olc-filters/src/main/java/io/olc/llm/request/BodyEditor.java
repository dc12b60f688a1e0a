package io.olc.llm.request;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.llm.ErrorBodies;
import io.olc.llm.Splices;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the JSON that a backend gets from the caller's bytes. */
final class BodyEditor implements RequestBody {
    private final byte[] body;
    private final ObjectLayout root;
    private final @Nullable ObjectLayout streamOptions;

    BodyEditor(byte[] body, ObjectLayout root, @Nullable ObjectLayout streamOptions) {
        this.body = body;
        this.root = root;
        this.streamOptions = streamOptions;
    }

    @Override
    public byte[] body() {
        return body;
    }

    @Override
    public ByteBuf edit(LlmRequest request, Forwarding forwarding) {
        Splices splices = new Splices();
        Map<RequestField, String> values = new LinkedHashMap<>();
        String model = forwarding.model();
        if (model != null && !model.equals(request.model())) {
            values.put(RequestField.MODEL, ErrorBodies.quoted(model));
        }
        Map<RequestField, String> options = usageOptions(request, forwarding);
        if (streamOptions != null) {
            streamOptions.edit(body, options, field -> false, splices);
        } else if (!options.isEmpty()) {
            values.put(RequestField.STREAM_OPTIONS, "{" + ObjectLayout.members(options) + "}");
        }
        if (request.refusesUsageHeader()) {
            values.put(RequestField.ENCODING_FORMAT, "\"bytes\"");
        }
        Forwarding.Tenancy tenant = forwarding.tenant();
        if (tenant != null && tenant.cacheSalt() != null) {
            values.put(RequestField.CACHE_SALT, ErrorBodies.quoted(tenant.cacheSalt()));
            // vLLM's cache of media goes by the caller's name for them alone.
            String salt = tenant.cacheSalt();
            request.prompt().mediaIds().forEach(at -> splices.replace(at, at, salt));
        }
        if (tenant != null && tenant.previousResponseId() != null) {
            values.put(RequestField.PREVIOUS_RESPONSE_ID, ErrorBodies.quoted(tenant.previousResponseId()));
        }
        root.edit(
                body,
                values,
                field -> field.isDropped(tenant != null && tenant.separated())
                        && !forwarding.allowFields().contains(field.key),
                splices);
        return splices.applyTo(Unpooled.wrappedBuffer(body), 0);
    }

    private static Map<RequestField, String> usageOptions(LlmRequest request, Forwarding forwarding) {
        Map<RequestField, String> options = new LinkedHashMap<>();
        if (request.getsFinalUsageUnasked(forwarding)) {
            options.put(RequestField.INCLUDE_USAGE, "true");
            // vLLM ignores this option without the other, and the gateway's asking must not wake it.
            if (request.sets(RequestField.CONTINUOUS_USAGE_STATS)) {
                options.put(RequestField.CONTINUOUS_USAGE_STATS, "false");
            }
        }
        if (request.getsRunningUsageUnasked(forwarding)) {
            options.put(RequestField.CONTINUOUS_USAGE_STATS, "true");
        }
        return options;
    }
}
