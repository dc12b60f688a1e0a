package io.olc.usage;

import io.olc.model.Money;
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
