package io.olc.usage;

import io.olc.model.ErrorCode;
import io.olc.model.Money;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import java.io.OutputStream;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;

/** Writes usage records as JSON lines. For one thread. */
final class RecordJson {
    private final JsonFactory factory = JsonFactory.builder()
            .rootValueSeparator("")
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    // Formatting a date costs as much as the rest of a record, and neighbours share their second.
    private long second = Long.MIN_VALUE;
    private String secondText = "";

    void write(List<UsageRecord> records, OutputStream out) {
        try (JsonGenerator json = factory.createGenerator(ObjectWriteContext.empty(), out)) {
            for (UsageRecord record : records) {
                write(record, json);
                json.writeRaw('\n');
            }
        }
    }

    private void write(UsageRecord record, JsonGenerator json) {
        json.writeStartObject();
        json.writeStringProperty("time", time(record.startMillis()));
        json.writeStringProperty("request_id", record.requestId());
        if (record.callerRequestId() != null) {
            json.writeStringProperty("caller_request_id", record.callerRequestId());
        }
        json.writeStringProperty("tenant", record.tenant());
        json.writeStringProperty("key_id", record.keyId());
        json.writeStringProperty("model", record.model());
        if (record.model() != null && !record.modelKnown()) {
            json.writeBooleanProperty("model_listed", false);
        }
        json.writeStringProperty("served_model", record.servedModel());
        json.writeStringProperty("path", record.path());
        json.writeStringProperty("pool", record.pool());
        json.writeStringProperty("endpoint", record.endpoint());
        json.writeNumberProperty("status", record.status());
        json.writeStringProperty("outcome", record.outcome().word());
        if (record.ownAnswer()) {
            json.writeBooleanProperty("own_answer", true);
        }
        json.writeNumberProperty("input_tokens", record.usage().inputTokens());
        json.writeNumberProperty("cached_tokens", record.usage().cachedTokens());
        json.writeNumberProperty("output_tokens", record.usage().outputTokens());
        if (record.usage().audioSeconds() != 0) {
            json.writeNumberProperty("audio_seconds", record.usage().audioSeconds());
        }
        if (record.spend() != UsageRecord.UNPRICED) {
            json.writeNumberProperty("spend", Money.decimal(record.spend()));
        }
        json.writeBooleanProperty("estimated", record.usage().estimated());
        writeMillis("queue_ms", record.queueNanos(), json);
        if (record.waitReason() != null) {
            json.writeStringProperty("wait_reason", record.waitReason().word());
        }
        writeMillis("first_token_ms", record.firstTokenNanos(), json);
        writeMillis("duration_ms", record.durationNanos(), json);
        boolean shadow = record.refusal() == null;
        writeRefusal(shadow ? record.shadowRefusal() : record.refusal(), shadow, json);
        if (record.decision() != null) {
            writeDecision(record.decision(), json);
        }
        if (!record.tags().isEmpty()) {
            json.writeObjectPropertyStart("tags");
            record.tags().forEach(json::writeStringProperty);
            json.writeEndObject();
        }
        json.writeEndObject();
    }

    private static void writeRefusal(@Nullable Refusal refusal, boolean shadow, JsonGenerator json) {
        if (refusal == null) {
            return;
        }
        json.writeStringProperty("rule", refusal.rule());
        json.writeStringProperty("code", refusal.code().word());
        Refusal.Overrun overrun = refusal.overrun();
        if (overrun == null) {
            json.writeNullProperty("limit");
            json.writeNullProperty("used");
        } else {
            json.writeNumberProperty("limit", overrun.unit().shown(overrun.limit()));
            json.writeNumberProperty("used", overrun.unit().shown(overrun.used()));
        }
        json.writeBooleanProperty("shadow", shadow);
        // What is wrong with a request may be said in its own words, and a record holds no prompt.
        if (refusal.code() != ErrorCode.INVALID_REQUEST) {
            json.writeStringProperty("message", refusal.message());
        }
    }

    private static void writeDecision(RecordedDecision decision, JsonGenerator json) {
        json.writeStringProperty("config", decision.config());
        if (decision.route() != null) {
            json.writeStringProperty("route", decision.route());
        }
        if (!decision.method().equals(RecordedDecision.USUAL_METHOD)) {
            json.writeStringProperty("method", decision.method());
        }
        if (decision.stream()) {
            json.writeBooleanProperty("stream", true);
        }
        writeNames("rules", decision.rules(), json);
        writeNames("shadow_rules", decision.shadowRules(), json);
        if (decision.priority() != Priority.STANDARD) {
            json.writeStringProperty("priority", decision.priority().word());
        }
        RecordedDecision.Expected expected = decision.expected();
        if (expected != null) {
            json.writeObjectPropertyStart("expected");
            writeUnless(0, "input", expected.input(), json);
            writeUnless(0, "output", expected.output(), json);
            writeUnless(0, "max_output", expected.maxOutput(), json);
            writeUnless(1, "choices", expected.choices(), json);
            writeUnless(0, "choice_bound", expected.choiceBound(), json);
            writeUnless(0, "audio_seconds", expected.audioSeconds(), json);
            json.writeEndObject();
        }
        writeUnless(0, "decided_ms", decision.decidedMs(), json);
        writeUnless(0, "limit_wait_ms", decision.limitWaitMs(), json);
    }

    private static void writeNames(String field, List<String> names, JsonGenerator json) {
        if (!names.isEmpty()) {
            json.writeArrayPropertyStart(field);
            names.forEach(json::writeString);
            json.writeEndArray();
        }
    }

    private static void writeUnless(long usual, String name, long value, JsonGenerator json) {
        if (value != usual) {
            json.writeNumberProperty(name, value);
        }
    }

    private static void writeMillis(String name, long nanos, JsonGenerator json) {
        if (nanos < 0) {
            json.writeNullProperty(name);
        } else {
            json.writeNumberProperty(name, nanos / 1_000_000);
        }
    }

    private String time(long epochMillis) {
        if (epochMillis / 1000 != second) {
            second = epochMillis / 1000;
            secondText = Instant.ofEpochSecond(second).toString().replace('Z', '.');
        }
        long millis = epochMillis % 1000;
        return secondText + millis / 100 + millis / 10 % 10 + millis % 10 + 'Z';
    }
}
