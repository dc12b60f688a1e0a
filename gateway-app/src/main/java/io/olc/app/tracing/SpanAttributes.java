package io.olc.app.tracing;

import io.micrometer.tracing.Span;
import io.olc.call.Call;
import io.olc.llm.Api;
import io.olc.model.Refusal;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a span says of its call, under OpenTelemetry's HTTP and GenAI conventions. No message goes in, since one can quote a body. */
final class SpanAttributes {
    private static final Set<String> METHODS = Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");

    private SpanAttributes() {}

    static void describe(Span span, Call call, UsageRecord record) {
        String method = call.head().method();
        span.tag("http.request.method", METHODS.contains(method) ? method : "_OTHER");
        span.tag("url.path", record.path());
        span.tag("http.response.status_code", record.status());
        Api api = call.api();
        if (api == null) {
            span.name(METHODS.contains(method) ? method : "HTTP");
        } else {
            inference(span, api, record);
        }
        decision(span, call, record);
        tag(span, "olc.pool", record.pool());
        tag(span, "olc.endpoint", record.endpoint());
        span.tag("olc.queue_ms", record.queueNanos() / 1_000_000);
        tag(
                span,
                "olc.wait_reason",
                record.waitReason() == null ? null : record.waitReason().word());
        if (record.outcome() == Outcome.FAILED || record.status() >= 500) {
            String type = record.refusal() != null
                    ? record.refusal().code().word()
                    : record.status() >= 400 ? String.valueOf(record.status()) : "_OTHER";
            span.tag("error.type", type).error(new CallFailed(type));
        }
    }

    private static void inference(Span span, Api api, UsageRecord record) {
        String operation = operation(api);
        // Callers can make up models, and tracing backends index by name.
        span.name(record.modelKnown() ? operation + " " + record.model() : operation);
        span.tag("gen_ai.operation.name", operation);
        span.tag("gen_ai.provider.name", api.isAnthropic() ? "anthropic" : api.isOllama() ? "ollama" : "openai");
        tag(span, "gen_ai.request.model", record.model());
        if (record.endpoint() == null) {
            return;
        }
        tag(span, "gen_ai.response.model", record.servedModel());
        span.tag("gen_ai.usage.input_tokens", record.usage().inputTokens());
        span.tag("gen_ai.usage.cache_read.input_tokens", record.usage().cachedTokens());
        span.tag("gen_ai.usage.output_tokens", record.usage().outputTokens());
        span.tag("olc.estimated", record.usage().estimated());
        if (record.firstTokenNanos() >= 0) {
            span.tag("olc.first_token_ms", record.firstTokenNanos() / 1_000_000);
        }
    }

    private static String operation(Api api) {
        return switch (api) {
            case CHAT, RESPONSES, MESSAGES, OLLAMA_CHAT -> "chat";
            case COMPLETIONS, OLLAMA_GENERATE -> "text_completion";
            case EMBEDDINGS, OLLAMA_EMBED -> "embeddings";
            default -> api.name().toLowerCase(Locale.ROOT);
        };
    }

    private static void decision(Span span, Call call, UsageRecord record) {
        span.tag("olc.request_id", record.requestId());
        tag(span, "olc.caller_request_id", record.callerRequestId());
        tag(span, "olc.tenant", record.tenant());
        tag(span, "olc.key_id", record.keyId());
        span.tag("olc.outcome", record.outcome().word());
        if (record.pool() != null) {
            span.tag("olc.priority", call.verdict().priority().name().toLowerCase(Locale.ROOT));
        }
        Refusal refusal = record.refusal() != null ? record.refusal() : record.shadowRefusal();
        if (refusal != null) {
            tag(span, "olc.rule", refusal.rule());
            span.tag("olc.code", refusal.code().word());
            span.tag("olc.shadow", record.refusal() == null);
        }
    }

    private static void tag(Span span, String name, @Nullable String value) {
        if (value != null) {
            span.tag(name, value);
        }
    }

    /** Micrometer marks a span as failed only with an exception. */
    private static final class CallFailed extends Exception {
        CallFailed(String type) {
            super(type, null, false, false);
        }
    }
}
