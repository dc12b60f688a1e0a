package io.olc.boot;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.olc.call.MemoryBudget;
import io.olc.call.Settlement;
import io.olc.decision.Snapshot;
import io.olc.redis.RedisMemory;
import io.olc.usage.UsageLog;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** The metrics that describe the gateway itself. */
final class GatewayGauges {
    private final MeterRegistry registry;
    private final MultiGauge configInfo;
    private final MultiGauge modeInfo;

    GatewayGauges(
            MeterRegistry registry,
            LiveConfig config,
            Settlement settlement,
            MemoryBudget bodies,
            Stores stores,
            UsageLog usageLog) {
        this.registry = registry;
        configInfo = MultiGauge.builder("olc.config.info")
                .description("The hash of the file in force")
                .register(registry);
        modeInfo = MultiGauge.builder("olc.mode.info")
                .description("The mode in force: enforce, shadow or off")
                .register(registry);
        gauge(
                "olc.config.valid",
                "0 while the file is bad",
                () -> config.watcher().valid() ? 1 : 0);
        gauge("olc.open.calls", "Calls at any stage", settlement::openCalls);
        gauge("olc.buffered.body.bytes", "Request bodies held in memory", bodies::usedBytes);
        gauge("olc.local.counters", "Limit counters in this process", stores::counters);
        gauge("olc.state.failing", "1 while state-dir cannot be written", () -> stores.stateFailing() ? 1 : 0);
        gauge("olc.usage.log.failing", "1 while usage records cannot be written", () -> usageLog.failing() ? 1 : 0);
        gauge(
                "olc.redis.misconfigured",
                "1 while Redis refuses this replica's password, permissions or TLS settings",
                () -> stores.redisMisconfigured() ? 1 : 0);
        gauge("olc.redis.degraded", "1 while limits are decided without Redis", () -> stores.degraded() ? 1 : 0);
        gauge(
                "olc.redis.memory.used.ratio",
                "Of the fullest master's maxmemory",
                () -> stores.ofRedisMemory(RedisMemory::usedRatio));
        gauge(
                "olc.redis.may.evict.quotas",
                "1 while a master has an allkeys policy",
                () -> stores.ofRedisMemory(memory -> memory.evictsAnyKey() ? 1 : 0));
        FunctionCounter.builder("olc.redis.evicted.keys", stores, all -> all.ofRedisMemory(RedisMemory::evictedKeys))
                .description("Keys that Redis has evicted since this replica began")
                .register(registry);
        FunctionCounter.builder("olc.counter.overflows", stores, Stores::overflows)
                .description("Calls that shared a counter because there were too many")
                .register(registry);
        FunctionCounter.builder("olc.usage.records.dropped", usageLog, UsageLog::dropped)
                .description("Records lost because the usage log fell too far behind")
                .register(registry);
        FunctionCounter.builder("olc.clock.jumps", stores, Stores::clockJumps)
                .description("Jumps of over a minute, by this machine's clock or Redis's")
                .register(registry);
        FunctionCounter.builder("olc.redis.losses", stores, Stores::redisLosses)
                .description("Times that Redis was found to have lost writes")
                .register(registry);
        follow(config.get());
        config.onReload(this::follow);
    }

    private void follow(Snapshot snapshot) {
        configInfo.register(
                List.of(MultiGauge.Row.of(Tags.of("hash", snapshot.config().hash()), () -> 1)), true);
        String mode = snapshot.config().mode().name().toLowerCase(Locale.ROOT);
        modeInfo.register(List.of(MultiGauge.Row.of(Tags.of("mode", mode), () -> 1)), true);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value).description(description).register(registry);
    }
}
