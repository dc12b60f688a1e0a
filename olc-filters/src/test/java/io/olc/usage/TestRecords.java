package io.olc.usage;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import io.olc.model.Usage;
import io.olc.pool.schedule.WaitReason;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

final class TestRecords {
    static final Refusal SPENT =
            new Refusal(ErrorCode.INSUFFICIENT_QUOTA, "Spent.", "teams", new Refusal.Overrun(Unit.TOKENS, 100, 120), 5);

    private TestRecords() {}

    /** Only the model "llama" is known. */
    static UsageRecord completed(String model, Refusal shadowRefusal) {
        return completed(model, shadowRefusal, 0, null);
    }

    static UsageRecord waited(Duration wait, WaitReason reason) {
        return completed("llama", null, wait.toNanos(), reason);
    }

    private static UsageRecord completed(String model, Refusal shadowRefusal, long queueNanos, WaitReason reason) {
        return new UsageRecord(
                60_007,
                "id",
                null,
                "search",
                "nightly",
                model,
                model.equals("llama"),
                model,
                "/v1/completions",
                "main",
                "http://gpu:8000",
                200,
                Outcome.COMPLETED,
                new Usage(10, 4, 20, false),
                UsageRecord.UNPRICED,
                queueNanos,
                reason,
                queueNanos + 5_000_000,
                queueNanos + 9_000_000,
                null,
                shadowRefusal,
                Map.of("user", "ann"),
                false,
                null);
    }

    static UsageRecord call(Instant start, String tenant, String model, Outcome outcome, Usage usage) {
        return new UsageRecord(
                start.toEpochMilli(),
                "id",
                null,
                tenant,
                null,
                model,
                "llama".equals(model),
                model,
                "/",
                null,
                null,
                outcome == Outcome.REFUSED ? 429 : 200,
                outcome,
                usage,
                UsageRecord.UNPRICED,
                0,
                null,
                -1,
                0,
                null,
                null,
                Map.of(),
                false,
                null);
    }

    static UsageRecord refused(String path) {
        return new UsageRecord(
                0,
                "id",
                null,
                "search",
                null,
                null,
                false,
                null,
                path,
                null,
                null,
                429,
                Outcome.REFUSED,
                Usage.NONE,
                UsageRecord.UNPRICED,
                -1,
                null,
                -1,
                0,
                SPENT,
                null,
                Map.of(),
                false,
                null);
    }
}
