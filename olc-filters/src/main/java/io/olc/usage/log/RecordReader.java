package io.olc.usage.log;

import io.olc.model.Money;
import io.olc.model.Usage;
import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** Reads a line of the usage log. For one thread. */
public final class RecordReader {
    private static final int MINUTE_LENGTH = "2030-01-31T23:59:".length();
    private static final int TIME_LENGTH = "2030-01-31T23:59:59.999Z".length();

    private final JsonFactory factory = new JsonFactory();
    private final Matcher seconds = Pattern.compile("[0-5]\\d\\.\\d{3}Z").matcher("");

    // Parsing a date costs as much as the rest of a record, and neighbours share their minute.
    private String minuteText = "1970-01-01T00:00:";
    private long minuteMillis;

    private final boolean whole;

    /** Reads only what the totals need, so that nothing else can spoil a bill or slow it. */
    public RecordReader() {
        this(false);
    }

    private RecordReader(boolean whole) {
        this.whole = whole;
    }

    public static RecordReader whole() {
        return new RecordReader(true);
    }

    /** Null unless these bytes are one record and nothing else. */
    public @Nullable UsageRecord read(byte[] bytes, int from, int to) {
        try (JsonParser json = factory.createParser(ObjectReadContext.empty(), bytes, from, to - from)) {
            return json.nextToken() == JsonToken.START_OBJECT ? read(json) : null;
        } catch (JacksonException | DateTimeException | IllegalArgumentException | ArithmeticException notARecord) {
            return null;
        }
    }

    private @Nullable UsageRecord read(JsonParser json) {
        String time = null;
        String id = null;
        String tenant = null;
        String model = null;
        String servedModel = null;
        String path = "";
        String outcome = null;
        boolean namesServedModel = false;
        boolean ownAnswer = false;
        boolean modelListed = true;
        boolean estimated = false;
        int status = 0;
        long input = -1;
        long cached = -1;
        long output = -1;
        long audio = 0;
        long spend = UsageRecord.UNPRICED;
        var details = new RecordDetails();
        for (String name; (name = json.nextName()) != null; json.skipChildren()) {
            json.nextToken();
            switch (name) {
                case "time" -> time = json.getValueAsString();
                case "request_id" -> id = json.getValueAsString();
                case "tenant" -> tenant = json.getValueAsString();
                case "model" -> model = json.getValueAsString();
                case "served_model" -> {
                    servedModel = json.getValueAsString();
                    namesServedModel = true;
                }
                case "path" -> path = json.getValueAsString("");
                case "own_answer" -> ownAnswer = json.getBooleanValue();
                case "outcome" -> outcome = json.getValueAsString();
                case "model_listed" -> modelListed = json.getBooleanValue();
                case "estimated" -> estimated = json.getBooleanValue();
                case "status" -> status = json.getIntValue();
                case "input_tokens" -> input = count(json);
                case "cached_tokens" -> cached = count(json);
                case "output_tokens" -> output = count(json);
                case "audio_seconds" -> audio = count(json);
                case "spend" -> spend = spend(json);
                default -> {
                    if (whole) {
                        details.read(name, json);
                    }
                }
            }
        }
        if (json.nextToken() != null
                || time == null
                || id == null
                || outcome == null
                || (input | cached | output | audio) < 0) {
            return null;
        }
        if (!namesServedModel) {
            // Records from before that field do not mark the gateway's own answers either.
            ownAnswer = outcome.equals(Outcome.COMPLETED.word())
                    && model == null
                    && input + output == 0
                    && (path.equals("/v1/models") || path.startsWith("/v1/models/") || path.startsWith("/olc/"));
        }
        return new UsageRecord(
                epochMillis(time),
                id,
                details.callersId,
                tenant,
                details.keyId,
                model,
                modelListed,
                servedModel,
                path,
                details.pool,
                details.endpoint,
                status,
                Outcome.valueOf(outcome.toUpperCase(Locale.ROOT)),
                new Usage(input, cached, output, estimated, audio),
                spend,
                details.queueNanos,
                details.waitReason,
                details.firstTokenNanos,
                details.durationNanos,
                details.refusal(false),
                details.refusal(true),
                details.tags,
                ownAnswer,
                details.decision());
    }

    private static long spend(JsonParser json) {
        long billionths = Money.billionths(json.getDecimalValue());
        if (billionths < 0) {
            throw new IllegalArgumentException("negative spend");
        }
        return billionths;
    }

    private static long count(JsonParser json) {
        return json.isExpectedNumberIntToken() ? json.getLongValue() : -1;
    }

    private long epochMillis(String time) {
        if (time.length() != TIME_LENGTH
                || !seconds.reset(time).region(MINUTE_LENGTH, TIME_LENGTH).matches()) {
            return Instant.parse(time).toEpochMilli();
        }
        if (!time.startsWith(minuteText)) {
            String minute = time.substring(0, MINUTE_LENGTH);
            minuteMillis = Instant.parse(minute + "00Z").toEpochMilli();
            minuteText = minute;
        }
        return minuteMillis
                + 1000L * Integer.parseUnsignedInt(time, MINUTE_LENGTH, MINUTE_LENGTH + 2, 10)
                + Integer.parseUnsignedInt(time, MINUTE_LENGTH + 3, TIME_LENGTH - 1, 10);
    }
}
