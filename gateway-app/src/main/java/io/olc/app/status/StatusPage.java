package io.olc.app.status;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.olc.app.admin.AdminRoutes;
import io.olc.app.status.tenant.KnownTenants;
import io.olc.app.status.tenant.TenantLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.springframework.context.annotation.Import;
import org.springframework.core.io.ClassPathResource;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRoutes;

/** Serves the page's files from the jar. They hold no data, so they need no token. */
@Import({
    RecentCalls.class,
    KnownTenants.class,
    TenantLimits.class,
    TenantStandings.class,
    ReplicaFindings.class,
    EndpointWatch.class,
    StatusApi.class
})
public final class StatusPage implements AdminRoutes {
    private static final String OWN = "io/olc/app/status/";
    private static final String UPLOT = "META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final String SCRIPT = "text/javascript";
    public static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
            + "require-trusted-types-for 'script'";

    @Override
    public void addTo(HttpServerRoutes routes) {
        serve(routes, "/", OWN + "index.html", "text/html");
        for (String script :
                List.of("main.js", "charts.js", "fleet.js", "meters.js", "pools.js", "tables.js", "view.js")) {
            serve(routes, "/assets/" + script, OWN + script, SCRIPT);
        }
        serve(routes, "/assets/page.css", OWN + "page.css", "text/css");
        serve(routes, "/assets/icon.svg", OWN + "icon.svg", "image/svg+xml");
        serve(routes, "/assets/uplot.js", UPLOT + "uPlot.esm.js", SCRIPT);
        serve(routes, "/assets/uplot.css", UPLOT + "uPlot.min.css", "text/css");
    }

    private static void serve(HttpServerRoutes routes, String path, String resource, String type) {
        byte[] content = read(resource);
        routes.get(
                path,
                (request, response) -> response.header(HttpHeaderNames.CONTENT_TYPE, type + "; charset=utf-8")
                        .header(HttpHeaderNames.CONTENT_SECURITY_POLICY, POLICY)
                        .sendByteArray(Mono.just(content)));
    }

    private static byte[] read(String resource) {
        try {
            return new ClassPathResource(resource).getContentAsByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
