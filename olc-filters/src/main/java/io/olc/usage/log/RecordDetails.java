package io.olc.usage.log;

import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.pool.schedule.WaitReason;
import io.olc.usage.RecordedDecision;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** The fields of one record that totals do not need. A bad value throws {@link IllegalArgumentException}. */
final class RecordDetails {
    private static final long MAX_COUNT = 1_000_000_000_000L;
    private static final long MAX_MILLIS = Duration.ofDays(400).toMillis();

    @Nullable
    String callersId;

    @Nullable
    String keyId;

    @Nullable
    String pool;

    @Nullable
    String endpoint;

    @Nullable
    WaitReason waitReason;

    long queueNanos;
    long firstTokenNanos;
    long durationNanos;
    Map<String, String> tags = Map.of();

    private @Nullable ErrorCode code;
    private @Nullable String rule;
    private @Nullable String message;
    private @Nullable String limit;
    private @Nullable String used;
    private boolean shadow;

    private @Nullable String config;
    private @Nullable String route;
    private String method = RecordedDecision.USUAL_METHOD;
    private boolean stream;
    private List<String> rules = List.of();
    private List<String> shadowRules = List.of();
    private Priority priority = Priority.STANDARD;
    private RecordedDecision.@Nullable Expected expected;
    private long decidedMillis;
    private long limitWaitMillis;

    /** The parser stands at the field's value. */
    void read(String name, JsonParser json) {
        switch (name) {
            case "caller_request_id" -> callersId = json.getValueAsString();
            case "key_id" -> keyId = json.getValueAsString();
            case "pool" -> pool = json.getValueAsString();
            case "endpoint" -> endpoint = json.getValueAsString();
            case "wait_reason" -> waitReason = waitReason(text(json));
            case "queue_ms" -> queueNanos = nanos(json);
            case "first_token_ms" -> firstTokenNanos = nanos(json);
            case "duration_ms" -> durationNanos = nanos(json);
            case "tags" -> tags = tags(json);
            case "code" -> code = ErrorCode.valueOf(text(json).toUpperCase(Locale.ROOT));
            case "rule" -> rule = json.getValueAsString();
            case "message" -> message = json.getValueAsString();
            case "limit" -> limit = json.getValueAsString();
            case "used" -> used = json.getValueAsString();
            case "shadow" -> shadow = json.getBooleanValue();
            case "config" -> config = text(json);
            case "route" -> route = text(json);
            case "method" -> method = text(json);
            case "stream" -> stream = json.getBooleanValue();
            case "rules" -> rules = names(json);
            case "shadow_rules" -> shadowRules = names(json);
            case "priority" -> priority = Priority.valueOf(text(json).toUpperCase(Locale.ROOT));
            case "expected" -> expected = expected(json);
            case "decided_ms" -> decidedMillis = number(json, MAX_MILLIS);
            case "limit_wait_ms" -> limitWaitMillis = number(json, MAX_MILLIS);
            default -> {}
        }
    }

    @Nullable
    Refusal refusal(boolean ofShadowRule) {
        if (code == null || shadow != ofShadowRule) {
            return null;
        }
        String figures = limit == null ? "" : "The limit was " + limit + ", with " + used + " used.";
        return new Refusal(code, message == null ? figures : message, rule, null, 0);
    }

    @Nullable
    RecordedDecision decision() {
        return config == null
                ? null
                : new RecordedDecision(
                        config,
                        route,
                        method,
                        stream,
                        rules,
                        shadowRules,
                        priority,
                        expected,
                        decidedMillis,
                        limitWaitMillis);
    }

    private static @Nullable WaitReason waitReason(String word) {
        return Stream.of(WaitReason.values())
                .filter(reason -> reason.word().equals(word))
                .findAny()
                .orElse(null);
    }

    private static RecordedDecision.Expected expected(JsonParser json) {
        require(json.isExpectedStartObjectToken());
        long input = 0;
        long output = 0;
        long maxOutput = 0;
        long choices = 1;
        long choiceBound = 0;
        long audioSeconds = 0;
        for (String name; (name = json.nextName()) != null; json.skipChildren()) {
            json.nextToken();
            switch (name) {
                case "input" -> input = number(json, MAX_COUNT);
                case "output" -> output = number(json, MAX_COUNT);
                case "max_output" -> maxOutput = number(json, MAX_COUNT);
                case "choices" -> choices = Math.max(1, number(json, LlmRequest.MAX_CHOICES));
                case "choice_bound" -> choiceBound = number(json, Integer.MAX_VALUE);
                case "audio_seconds" -> audioSeconds = number(json, MAX_COUNT);
                default -> {}
            }
        }
        return new RecordedDecision.Expected(input, output, maxOutput, choices, choiceBound, audioSeconds);
    }

    private static Map<String, String> tags(JsonParser json) {
        require(json.isExpectedStartObjectToken());
        Map<String, String> values = new LinkedHashMap<>();
        for (String name; (name = json.nextName()) != null; ) {
            json.nextToken();
            values.put(name, text(json));
        }
        return values;
    }

    private static List<String> names(JsonParser json) {
        require(json.isExpectedStartArrayToken());
        List<String> names = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
            names.add(text(json));
        }
        return names;
    }

    private static long nanos(JsonParser json) {
        return json.hasToken(JsonToken.VALUE_NULL) ? -1 : number(json, MAX_MILLIS) * 1_000_000;
    }

    private static long number(JsonParser json, long most) {
        require(json.isExpectedNumberIntToken() && json.getLongValue() >= 0 && json.getLongValue() <= most);
        return json.getLongValue();
    }

    private static String text(JsonParser json) {
        require(json.hasToken(JsonToken.VALUE_STRING));
        return json.getString();
    }

    private static void require(boolean sound) {
        if (!sound) {
            throw new IllegalArgumentException("not a value that the gateway writes");
        }
    }
}
