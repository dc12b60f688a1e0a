package io.olc.usage;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.olc.model.ErrorCode;
import io.olc.model.Money;
import io.olc.model.Refusal;
import io.olc.pool.schedule.WaitReason;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** Counts finished calls. Every label value is bounded by the file, a backend or a cap, so callers cannot mint series. */
public final class CallMetrics {
    public static final String OTHER = "other";

    private static final Duration[] BUCKETS = LongStream.of(
                    5, 25, 100, 250, 500, 1000, 2000, 3000, 5000, 10_000, 30_000, 60_000, 120_000, 300_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private record TenantModel(String tenant, String model) {}

    private record CallMeters(Map<Outcome, Counter> requests, Counter input, Counter output) {}

    private record RefusalLabels(String tenant, String rule, ErrorCode code, boolean shadow) {}

    /** A wait for a turn is long by design, so it is kept apart from those that an alert should see. */
    private record PoolLabels(String pool, boolean waitedForTurn) {}

    private record PoolMeters(Timer queueWait, Timer firstToken) {}

    // The registry would find these too, but only after building and sorting their labels for every call.
    private final Map<TenantModel, CallMeters> calls = new ConcurrentHashMap<>();
    private final Map<TenantModel, Counter> spends = new ConcurrentHashMap<>();
    private final Map<RefusalLabels, Counter> refusals = new ConcurrentHashMap<>();
    private final Map<PoolLabels, PoolMeters> pools = new ConcurrentHashMap<>();
    private final MeterRegistry registry;
    private final UnaryOperator<String> tenantLabel;

    public CallMetrics(MeterRegistry registry, UnaryOperator<String> tenantLabel) {
        this.tenantLabel = tenantLabel;
        this.registry = registry;
    }

    public void add(UsageRecord record) {
        String tenant = record.tenant() == null ? OTHER : tenantLabel.apply(record.tenant());
        String model = record.modelKnown() ? Objects.requireNonNullElse(record.model(), OTHER) : OTHER;
        var labels = new TenantModel(tenant, model);
        CallMeters meters = calls.computeIfAbsent(labels, this::callMeters);
        Objects.requireNonNull(meters.requests.get(record.outcome())).increment();
        meters.input.increment((double) record.usage().inputTokens());
        meters.output.increment((double) record.usage().outputTokens());

        if (record.spend() > 0) {
            spends.computeIfAbsent(labels, this::spendCounter)
                    .increment(Money.decimal(record.spend()).doubleValue());
        }
        Refusal refusal = record.refusal();
        if (refusal != null && (record.outcome() == Outcome.REFUSED || refusal.rule() != null)) {
            countRefusal(tenant, refusal, false);
        }
        if (record.shadowRefusal() != null) {
            countRefusal(tenant, record.shadowRefusal(), true);
        }
        if (record.pool() != null && record.endpoint() != null) {
            PoolMeters pool = pools.computeIfAbsent(
                    new PoolLabels(record.pool(), record.waitReason() == WaitReason.TURN), this::poolMeters);
            pool.queueWait.record(record.queueNanos(), TimeUnit.NANOSECONDS);
            if (record.firstTokenNanos() >= 0) {
                pool.firstToken.record(record.firstTokenNanos(), TimeUnit.NANOSECONDS);
            }
        }
    }

    private void countRefusal(String tenant, Refusal refusal, boolean shadow) {
        String rule = Objects.requireNonNullElse(refusal.rule(), "");
        refusals.computeIfAbsent(new RefusalLabels(tenant, rule, refusal.code(), shadow), this::refusalCounter)
                .increment();
    }

    private Counter refusalCounter(RefusalLabels labels) {
        return Counter.builder("olc.refusals")
                .description("Calls that the gateway refused or cut short, or that a shadow rule would have")
                .tags("tenant", labels.tenant, "rule", labels.rule)
                .tags("code", labels.code.word(), "shadow", String.valueOf(labels.shadow))
                .register(registry);
    }

    private CallMeters callMeters(TenantModel labels) {
        Map<Outcome, Counter> requests = new EnumMap<>(Outcome.class);
        for (Outcome outcome : Outcome.values()) {
            requests.put(outcome, counter("olc.requests", "Finished calls", labels, "outcome", outcome.word()));
        }
        return new CallMeters(
                requests,
                counter("olc.tokens", "Tokens charged", labels, "kind", "input"),
                counter("olc.tokens", "Tokens charged", labels, "kind", "output"));
    }

    private Counter spendCounter(TenantModel labels) {
        return Counter.builder("olc.spend")
                .description("Money charged, in the file's currency")
                .tags("tenant", labels.tenant, "model", labels.model)
                .register(registry);
    }

    private Counter counter(String name, String description, TenantModel labels, String label, String value) {
        return Counter.builder(name)
                .description(description)
                .tags("tenant", labels.tenant, "model", labels.model, label, value)
                .register(registry);
    }

    private PoolMeters poolMeters(PoolLabels labels) {
        return new PoolMeters(
                histogram("olc.queue.wait", "From passing the limits to being sent to a backend", labels),
                histogram("olc.time.to.first.token", "From arrival to the first output", labels));
    }

    private Timer histogram(String name, String description, PoolLabels labels) {
        return Timer.builder(name)
                .description(description)
                .tags("pool", labels.pool, "waited_for_turn", String.valueOf(labels.waitedForTurn))
                .serviceLevelObjectives(BUCKETS)
                .register(registry);
    }
}
