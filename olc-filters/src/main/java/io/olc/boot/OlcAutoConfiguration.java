package io.olc.boot;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.resolver.dns.DnsServerAddressStreamProviders;
import io.olc.call.CallTracer;
import io.olc.call.HistoryTurns;
import io.olc.call.Limiter;
import io.olc.call.MemoryBudget;
import io.olc.call.Settlement;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import io.olc.decision.Decider;
import io.olc.decision.Demands;
import io.olc.decision.RouteRules;
import io.olc.decision.TenantSeparation;
import io.olc.filter.BackendHeadersFilter;
import io.olc.filter.CallFilter;
import io.olc.filter.DecisionFilter;
import io.olc.filter.DeliveryFilter;
import io.olc.filter.LimitFilter;
import io.olc.filter.PoolRoutingFilter;
import io.olc.filter.RecheckFilter;
import io.olc.filter.UrlRoutingFilter;
import io.olc.filter.own.ModelListFilter;
import io.olc.filter.own.OwnHistoryFilter;
import io.olc.filter.own.OwnLimitsFilter;
import io.olc.filter.own.OwnUsageFilter;
import io.olc.limit.LimitStore;
import io.olc.model.Clock;
import io.olc.model.Resources;
import io.olc.model.settings.GatewayConfig;
import io.olc.notify.Notices;
import io.olc.notify.QuotaUse;
import io.olc.pool.Discovery;
import io.olc.pool.DnsResolver;
import io.olc.pool.ModelLister;
import io.olc.pool.Prober;
import io.olc.pool.Resolver;
import io.olc.pool.http.GatheredFlushes;
import io.olc.proxy.DefaultHeartbeat;
import io.olc.proxy.Dispatcher;
import io.olc.proxy.StoredResponses;
import io.olc.proxy.client.Drain;
import io.olc.proxy.client.OpenCalls;
import io.olc.proxy.client.UnownedConnections;
import io.olc.proxy.client.UnreadableRequests;
import io.olc.session.HotSessions;
import io.olc.session.history.Histories;
import io.olc.tenant.FleetSecret;
import io.olc.tenant.KeyStorage;
import io.olc.tenant.TokenTenants;
import io.olc.usage.CallMetrics;
import io.olc.usage.UsageListener;
import io.olc.usage.UsageLog;
import io.olc.usage.UsageRecord;
import io.olc.usage.UsageTotals;
import io.olc.usage.team.TeamRecords;
import io.olc.usage.team.TeamReports;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.cloud.gateway.event.RefreshRoutesEvent;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import reactor.core.publisher.Flux;
import reactor.netty.NettyPipeline;

/**
 * Adds the gateway's filters to every route. The rules come from the file that the property {@code olc.config} names,
 * or from the application's own {@link ConfigSource} bean.
 */
@AutoConfiguration(
        afterName = "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration")
@Import({
    RouteCompiler.class,
    RouteWatcher.class,
    Stores.class,
    Identities.class,
    LiveConfig.class,
    GatewayLifecycle.class,
    PoolTasks.class,
    EndpointDrains.class,
    ProbeLoop.class,
    Discovery.class,
    CacheReadings.class,
    PoolGauges.class,
    GatewayGauges.class,
    Demands.class,
    ModelLister.class,
    ModelListFilter.class,
    RouteRules.class,
    Decider.class,
    TenantSeparation.class,
    Dispatcher.class,
    StoredResponses.class,
    Drain.class,
    CallFilter.class,
    DecisionFilter.class,
    HotSessions.class,
    HistoryTurns.class,
    OwnHistoryFilter.class,
    OwnLimitsFilter.class,
    TeamReports.class,
    OwnUsageFilter.class,
    Limiter.class,
    LimitFilter.class,
    DeliveryFilter.class,
    RecheckFilter.class,
    PoolRoutingFilter.class,
    UrlRoutingFilter.class,
    BackendHeadersFilter.class
})
public class OlcAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    Clock olcClock() {
        return Clock.SYSTEM;
    }

    @Bean
    @ConditionalOnMissingBean
    MeterRegistry olcMeterRegistry() {
        return new SimpleMeterRegistry();
    }

    @Bean
    @ConditionalOnMissingBean
    ConfigSource olcConfigSource(Environment environment) {
        return ConfigSource.at(environment.getRequiredProperty("olc.config"));
    }

    @Bean
    @ConditionalOnMissingBean
    ConfigReader olcConfigReader() {
        return new ConfigReader(System.getenv()).embedded();
    }

    /** As it was at the start. */
    @Bean
    @ConditionalOnMissingBean
    GatewayConfig olcInitialConfig(ConfigSource source, ConfigReader reader) {
        return reader.read(source);
    }

    @Bean
    Prober olcProber(ProbeLoop loop) {
        return new Prober(loop.get());
    }

    @Bean
    @ConditionalOnMissingBean
    Resolver olcResolver(ProbeLoop loop) {
        return new DnsResolver(loop.get(), DnsServerAddressStreamProviders.platformDefault());
    }

    @Bean
    @ConditionalOnMissingBean
    LimitStore olcLimits(Stores stores) {
        return stores.limits();
    }

    @Bean
    @ConditionalOnMissingBean
    UsageTotals olcTotals(Stores stores) {
        return stores.totals();
    }

    @Bean
    TeamRecords olcTeamRecords(Stores stores) {
        return stores.team().records();
    }

    @Bean
    FleetSecret olcSecret(Stores stores) {
        return stores.secret();
    }

    @Bean
    KeyStorage olcKeys(Stores stores) {
        return stores.keys();
    }

    @Bean
    TokenTenants olcTokenTenants(Stores stores) {
        return stores.tokenTenants();
    }

    @Bean
    Histories olcHistories(Stores stores) {
        return stores.histories();
    }

    @Bean
    UsageLog olcUsageLog() {
        return new UsageLog(System.out);
    }

    @Bean
    Notices olcNotices(LiveConfig config, LimitStore store, Stores stores, Clock clock, MeterRegistry registry) {
        return new Notices(config, store, stores::degraded, clock, registry);
    }

    @Bean
    QuotaUse olcQuotaUse(
            LiveConfig config, LimitStore store, Notices notices, Identities identities, MeterRegistry registry) {
        return new QuotaUse(config, store, notices, identities::metricLabel, registry);
    }

    @Bean
    Settlement olcSettlement(
            Demands demands,
            QuotaUse quotaUse,
            UsageLog usageLog,
            UsageTotals totals,
            TeamRecords team,
            List<UsageListener> listeners,
            ObjectProvider<CallTracer> tracer,
            Identities identities,
            MeterRegistry registry,
            Clock clock) {
        CallMetrics metrics = new CallMetrics(registry, identities::metricLabel);
        List<Consumer<UsageRecord>> recorders =
                new ArrayList<>(List.of(metrics::add, totals::add, team::add, usageLog::add));
        listeners.forEach(listener -> recorders.add(listener::onRecord));
        return new Settlement(demands, quotaUse, recorders, team.refusals(), tracer.getIfAvailable(), clock);
    }

    /** A body is in the heap once and in socket buffers once more, and counters need their quarter. */
    @Bean
    @ConditionalOnMissingBean
    MemoryBudget olcBodyMemory(Clock clock) {
        return new MemoryBudget(Resources.heapBytes() / 4, 1, clock);
    }

    @Bean
    @ConditionalOnMissingBean
    DefaultHeartbeat olcDefaultHeartbeat() {
        return DefaultHeartbeat.STANDARD;
    }

    /** A call takes two sockets, and a quarter of them is left for everything else. */
    @Bean
    @ConditionalOnMissingBean
    OpenCalls olcOpenCalls(Clock clock) {
        return new OpenCalls(Resources.heapBytes() / 2, Resources.fileDescriptors() * 3 / 8, clock);
    }

    @Bean
    @ConditionalOnMissingBean
    UnownedConnections olcUnownedConnections(Environment environment, MeterRegistry registry) {
        Duration timeout = environment.getProperty("olc.client-timeout", Duration.class, Duration.ofMinutes(1));
        var connections = new UnownedConnections(Resources.heapBytes() / 8, Resources.fileDescriptors() / 6, timeout);
        FunctionCounter.builder("olc.connections.evicted", connections, UnownedConnections::evicted)
                .description("Idle or stalled connections that were closed to make room")
                .register(registry);
        return connections;
    }

    @Bean
    RouteLocator olcRoutes(LiveConfig config, ApplicationEventPublisher events) {
        config.onReload(snapshot -> events.publishEvent(new RefreshRoutesEvent(config)));
        return () -> Flux.fromIterable(config.get().routes());
    }

    @Bean
    NettyServerCustomizer olcClientConnections(UnownedConnections connections) {
        return server -> connections.guard(server).doOnChannelInit((observer, channel, address) -> {
            GatheredFlushes.install(channel, NettyPipeline.HttpCodec);
            UnreadableRequests.install(channel);
        });
    }
}
