package io.olc.bench.soak;

import io.olc.bench.rig.TokenTotals;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A usage record. Text that it lacks is empty. */
record Logged(
        String requestId,
        String mark,
        String model,
        String endpoint,
        int status,
        String outcome,
        String code,
        TokenTotals tokens,
        boolean estimated,
        long queueMillis,
        long durationMillis) {

    static Logged parse(String line) {
        JsonNode json = JsonMapper.shared().readTree(line);
        return new Logged(
                text(json, "/request_id"),
                text(json, "/tags/call"),
                text(json, "/model"),
                text(json, "/endpoint"),
                json.path("status").asInt(),
                text(json, "/outcome"),
                text(json, "/code"),
                new TokenTotals(
                        json.path("input_tokens").asLong(),
                        json.path("output_tokens").asLong()),
                json.path("estimated").asBoolean(),
                json.path("queue_ms").asLong(0),
                json.path("duration_ms").asLong(0));
    }

    private static String text(JsonNode json, String pointer) {
        return json.at(pointer).stringValue("");
    }

    boolean completed() {
        return outcome.equals("completed");
    }

    boolean cancelled() {
        return outcome.equals("cancelled");
    }

    boolean failed() {
        return outcome.equals("failed");
    }
}
