package io.olc.app.server;

import io.olc.boot.RouteCompiler;
import io.olc.model.settings.GatewayConfig;
import java.util.Map;
import org.springframework.boot.web.context.reactive.GenericReactiveWebApplicationContext;

/** Has the framework judge a file's predicates and filters, with nothing listening. */
public final class RouteCheck {
    private RouteCheck() {}

    /** @throws io.olc.config.ConfigException with every fault */
    public static void run(GatewayConfig config) {
        try (GenericReactiveWebApplicationContext context = new GenericReactiveWebApplicationContext()) {
            Framework.addTo(context, Map.of(), RouteCompiler.class);
            context.refresh();
            context.getBean(RouteCompiler.class).compile(config);
        }
    }
}
