package io.olc.app.server;

import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.olc.app.admin.AdminApi;
import io.olc.app.admin.AdminRoutes;
import io.olc.app.admin.AdminServer;
import io.olc.app.status.StatusPage;
import io.olc.app.team.TeamPage;
import io.olc.app.tracing.OtelProperties;
import io.olc.app.tracing.OtlpTracer;
import io.olc.boot.LiveConfig;
import io.olc.boot.OlcAutoConfiguration;
import io.olc.boot.RedisStores;
import io.olc.boot.Stores;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import io.olc.filter.DefaultRouteShortcut;
import io.olc.model.settings.Address;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.PoolConfig;
import io.olc.proxy.client.Drain;
import io.olc.tenant.KeyStorage;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.web.server.reactive.context.ReactiveWebServerApplicationContext;
import org.springframework.cloud.gateway.config.HttpClientCustomizer;
import org.springframework.context.support.GenericApplicationContext;

/** A running gateway: the callers' listener and the admin one. */
public final class GatewayServer implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(GatewayServer.class);

    private final GatewayConfig config;
    private final AdminServer admin;
    private final ReactiveWebServerApplicationContext context = new ReactiveWebServerApplicationContext();

    private GatewayServer(GatewayConfig config, AdminServer admin) {
        this.config = config;
        this.admin = admin;
    }

    public static GatewayServer start(ConfigSource source, ConfigReader reader) {
        return start(source, reader, context -> {});
    }

    /** @param customizer may add beans in place of the library's own, such as a clock */
    public static GatewayServer start(
            ConfigSource source, ConfigReader reader, Consumer<GenericApplicationContext> customizer) {
        GatewayConfig config = reader.read(source);
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new JvmMemoryMetrics().bindTo(registry);
        new ProcessorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
        LogQueue.bindTo(registry);

        GatewayServer server =
                new GatewayServer(config, new AdminServer(config.adminListen(), config.adminToken(), registry));
        try {
            server.context.registerBean(ConfigSource.class, () -> source);
            server.context.registerBean(ConfigReader.class, () -> reader);
            server.context.registerBean(GatewayConfig.class, () -> config);
            server.context.registerBean(PrometheusMeterRegistry.class, () -> registry);
            Map<String, String> tracing = OtelProperties.of(config.tracing(), reader.environment());
            if (!tracing.isEmpty()) {
                OtlpTracer.addTo(server.context, tracing);
            }
            customizer.accept(server.context);
            server.listen();
        } catch (RuntimeException e) {
            server.admin.close();
            throw e;
        }
        return server;
    }

    private void listen() {
        if (config.tls() != null) {
            context.registerBean(ListenerTls.class);
        }
        // The framework would wait for ever on a backend that has gone silent.
        context.registerBean(
                HttpClientCustomizer.class,
                () -> client -> client.responseTimeout(PoolConfig.Timeouts.DEFAULT.firstToken()));
        Address listen = config.listen();
        Framework.addTo(
                context,
                Map.of("server.address", listen.host(), "server.port", listen.port()),
                OlcAutoConfiguration.class,
                DefaultRouteShortcut.class,
                TeamPage.class,
                AdminApi.class,
                StatusPage.class);
        context.refresh();
        LiveConfig live = context.getBean(LiveConfig.class);
        admin.mount(
                context.getBeansOfType(AdminRoutes.class).values(),
                () -> live.get().config().adminToken());
        RedisStores sharing = context.getBean(Stores.class).sharing();
        KeyStorage keys = context.getBean(KeyStorage.class);
        admin.unreadyWhile(() -> sharing == null ? null : heldUpByRedis(sharing, keys));
        log.info("Listening on {}, admin on {}, with {} (hash {})", url(), adminUrl(), config.source(), config.hash());
    }

    /** A replica that Redis has never let in knows nothing of what is spent, and would grant it all again. */
    private static @Nullable String heldUpByRedis(RedisStores sharing, KeyStorage keys) {
        String cause = sharing.link().misconfigurationAtStart();
        if (cause != null) {
            return "Redis is misconfigured: " + cause;
        }
        return keys.loading() ? "The gateway is reading its keys from Redis." : null;
    }

    public URI url() {
        int port = Objects.requireNonNull(context.getWebServer()).getPort();
        return URI.create((config.tls() == null ? "http://" : "https://")
                + new Address(config.listen().host(), port));
    }

    public URI adminUrl() {
        return URI.create("http://" + new Address(config.adminListen().host(), admin.port()));
    }

    /** Turns unready, lets calls finish for as long as {@code drain} allows, and saves what they used. */
    @Override
    public void close() {
        admin.unreadyWhile(() -> "The gateway is stopping.");
        log.info("Stopping once open calls have ended");
        context.getBean(Drain.class).run(config.drain());
        context.close();
        admin.close();
    }
}
