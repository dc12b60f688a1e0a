package io.olc.replay;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.model.Usage;
import io.olc.usage.Outcome;
import io.olc.usage.RecordedDecision;
import io.olc.usage.UsageRecord;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Guesses the work of a call that was refused, from its tenant's recent calls of the same kind. */
final class UsualWork {
    private static final int MAX_KINDS = 50_000;
    private static final double LEARNING_RATE = 1.0 / 8;
    private static final long MILLIS_IF_UNKNOWN = 1000;

    private record Kind(@Nullable String tenant, @Nullable String model, String path) {
        static Kind of(UsageRecord record) {
            return new Kind(record.tenant(), record.model(), record.path());
        }
    }

    private record Mean(double input, double cached, double output, double millis) {
        Mean towards(Mean sample) {
            return new Mean(
                    moved(input, sample.input),
                    moved(cached, sample.cached),
                    moved(output, sample.output),
                    moved(millis, sample.millis));
        }

        private static double moved(double mean, double sample) {
            return mean + LEARNING_RATE * (sample - mean);
        }
    }

    private final Cache<Kind, Mean> means =
            Caffeine.newBuilder().maximumSize(MAX_KINDS).executor(Runnable::run).build();

    /** The call's own, if it got to do any. */
    CallWork of(PastCall call) {
        UsageRecord record = call.record();
        Usage usage = record.usage();
        if (record.outcome() == Outcome.COMPLETED) {
            means.asMap()
                    .merge(
                            Kind.of(record),
                            new Mean(
                                    (double) usage.inputTokens(),
                                    (double) usage.cachedTokens(),
                                    (double) usage.outputTokens(),
                                    (double) call.runMillis()),
                            Mean::towards);
        }
        return call.wasTurnedAway() ? guess(record) : new CallWork(usage, call.silentMillis(), call.runMillis());
    }

    private CallWork guess(UsageRecord record) {
        RecordedDecision.Expected expected =
                record.decision() == null ? null : record.decision().expected();
        Mean mean = Objects.requireNonNullElse(
                means.getIfPresent(Kind.of(record)),
                new Mean(0, 0, expected == null ? 0 : (double) expected.output(), MILLIS_IF_UNKNOWN));
        long input = expected == null ? Math.round(mean.input) : expected.input();
        long cached = Math.round((double) input * mean.cached / Math.max(1, mean.input));
        long cap = expected == null ? Long.MAX_VALUE : expected.toDemand().maxOutput();
        return new CallWork(
                new Usage(
                        input,
                        cached,
                        Math.min(cap, Math.round(mean.output)),
                        true,
                        expected == null ? 0 : expected.audioSeconds()),
                0,
                Math.round(mean.millis));
    }
}
