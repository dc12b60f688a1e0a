package io.olc.app.server;

import java.util.HashMap;
import java.util.Map;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.ConfigurationPropertiesAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.http.codec.autoconfigure.CodecsAutoConfiguration;
import org.springframework.boot.reactor.netty.autoconfigure.NettyReactiveWebServerAutoConfiguration;
import org.springframework.boot.web.context.reactive.GenericReactiveWebApplicationContext;
import org.springframework.boot.webflux.autoconfigure.HttpHandlerAutoConfiguration;
import org.springframework.boot.webflux.autoconfigure.WebFluxAutoConfiguration;
import org.springframework.cloud.gateway.config.GatewayAutoConfiguration;
import org.springframework.context.annotation.AnnotatedBeanDefinitionReader;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * The parts of Spring Boot that the gateway uses, and their settings. It does without {@code SpringApplication}, so that
 * no stray {@code application.yaml} can change it, and so that it starts sooner.
 */
@ImportAutoConfiguration({
    ConfigurationPropertiesAutoConfiguration.class,
    SslAutoConfiguration.class,
    CodecsAutoConfiguration.class,
    NettyReactiveWebServerAutoConfiguration.class,
    WebFluxAutoConfiguration.class,
    HttpHandlerAutoConfiguration.class,
    GatewayAutoConfiguration.class
})
final class Framework {
    private static final String GATEWAY = "spring.cloud.gateway.server.webflux.";

    private Framework() {}

    static void addTo(GenericReactiveWebApplicationContext context, Map<String, Object> more, Class<?>... beans) {
        Map<String, Object> settings = new HashMap<>(more);
        // On Kubernetes, Boot would believe any peer's forwarded headers.
        settings.put("server.request.header.forwarded.strategy", "none");
        settings.put("server.shutdown", "immediate"); // The gateway drains by itself.
        // Every call has ended by the time the event loops stop.
        settings.put("spring.reactor.netty.shutdown-quiet-period", "0s");
        settings.put("server.http2.enabled", false);
        settings.put("server.max-http-request-header-size", "64KB");
        settings.put("server.netty.max-initial-line-length", "64KB");
        // For route filters that read a whole body. The framework's 256 KiB is less than a long prompt.
        settings.put("spring.http.codecs.max-in-memory-size", "8MB");
        settings.put("spring.web.resources.add-mappings", false);
        settings.put(GATEWAY + "route-filter-cache-enabled", true);
        // Ahead of the mappings for controllers, of which there are none.
        settings.put(GATEWAY + "handler-mapping.order", -2);
        settings.put(GATEWAY + "httpclient.connect-timeout", 2000);
        settings.put(GATEWAY + "httpclient.max-header-size", "64KB");
        // The framework's 64 KiB is a second of audio.
        settings.put(GATEWAY + "httpclient.websocket.max-frame-payload-length", 4 << 20);
        settings.put(GATEWAY + "httpclient.pool.max-idle-time", "4s");

        ConfigurableEnvironment environment = context.getEnvironment();
        environment.setConversionService(new ApplicationConversionService());
        environment.getPropertySources().addFirst(new MapPropertySource("olc", settings));
        context.getBeanFactory().setConversionService(environment.getConversionService());
        AnnotatedBeanDefinitionReader reader = new AnnotatedBeanDefinitionReader(context);
        reader.register(Framework.class);
        reader.register(beans);
    }
}
