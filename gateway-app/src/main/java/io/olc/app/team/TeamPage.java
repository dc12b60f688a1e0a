package io.olc.app.team;

import io.olc.app.status.StatusPage;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;

/**
 * Serves the files of a team's own page on the callers' port. They hold no data, so they need no key. It has no order, and
 * so is asked last: a declared route keeps these paths.
 */
public final class TeamPage implements HandlerMapping {
    private static final String OWN = "io/olc/app/team/";
    private static final String STATUS = "io/olc/app/status/";
    private static final String SCRIPT = "text/javascript";

    private final Map<String, WebHandler> byPath = new HashMap<>();

    public TeamPage() throws IOException {
        byPath.put("/olc", TeamPage::addSlash);
        byPath.put("/olc/", file(OWN + "index.html", "text/html"));
        for (String script : List.of("team.js", "allowances.js", "columns.js", "words.js")) {
            asset(OWN, script, SCRIPT);
        }
        asset(OWN, "team.css", "text/css");
        asset(STATUS, "view.js", SCRIPT);
        asset(STATUS, "page.css", "text/css");
        asset(STATUS, "icon.svg", "image/svg+xml");
    }

    private void asset(String folder, String name, String type) throws IOException {
        byPath.put("/olc/assets/" + name, file(folder + name, type));
    }

    @Override
    public Mono<Object> getHandler(ServerWebExchange exchange) {
        HttpMethod method = exchange.getRequest().getMethod();
        return method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD)
                ? Mono.justOrEmpty(byPath.get(exchange.getRequest().getPath().value()))
                : Mono.empty();
    }

    /** Relative, as all the page's links are, so that it works behind a path prefix. */
    private static Mono<Void> addSlash(ServerWebExchange exchange) {
        exchange.getResponse().setStatusCode(HttpStatus.FOUND);
        exchange.getResponse().getHeaders().set(HttpHeaders.LOCATION, "olc/");
        return exchange.getResponse().setComplete();
    }

    private static WebHandler file(String resource, String type) throws IOException {
        byte[] content = new ClassPathResource(resource).getContentAsByteArray();
        return exchange -> {
            ServerHttpResponse response = exchange.getResponse();
            HttpHeaders headers = response.getHeaders();
            headers.set(HttpHeaders.CONTENT_TYPE, type + "; charset=utf-8");
            headers.set("Content-Security-Policy", StatusPage.POLICY);
            headers.set("X-Content-Type-Options", "nosniff");
            headers.setCacheControl("no-store");
            return response.writeWith(Mono.just(response.bufferFactory().wrap(content)));
        };
    }
}
