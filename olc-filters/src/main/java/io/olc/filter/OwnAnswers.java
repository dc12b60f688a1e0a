package io.olc.filter;

import io.olc.call.Call;
import io.olc.decision.Routes;
import io.olc.filter.own.ModelListFilter;
import io.olc.llm.Api;
import io.olc.llm.ErrorBodies;
import io.olc.model.Refusal;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/** Answers that the gateway gives itself. They bypass route filters, which are written for the backend's answers. */
public final class OwnAnswers {
    private OwnAnswers() {}

    public static Mono<Void> refuse(Call call, Refusal refusal) {
        call.refused(refusal);
        HttpHeaders headers = call.response().getHeaders();
        // A backend's head may have been copied before its body failed to come.
        headers.clearContentHeaders();
        headers.remove(HttpHeaders.TRANSFER_ENCODING);
        OwnHeaders.addRefusal(headers, refusal);
        return json(
                call, ErrorBodies.status(call.api(), refusal), ErrorBodies.json(shapeFor(call), refusal, call.id()));
    }

    /** Ollama's lists and closed routes have no {@link Api}. On a declared route, such a path may be any service's. */
    private static @Nullable Api shapeFor(Call call) {
        Route route = call.facts().routeIfAny();
        return call.api() == null && Api.isOllamas(call.head().path()) && (route == null || Routes.isDefault(route))
                ? Api.OLLAMA_CHAT
                : call.api();
    }

    /** Ollama's clients begin with this, send no key with it, and often compare its text. */
    static boolean asksIfRunning(Call call) {
        return call.head().path().equals("/")
                && ModelListFilter.reads(call.head())
                && !call.snapshot().config().pools().isEmpty();
    }

    public static Mono<Void> running(Call call) {
        return write(call, 200, MediaType.TEXT_PLAIN_VALUE, "Ollama is running".getBytes(StandardCharsets.UTF_8));
    }

    public static Mono<Void> json(Call call, int status, byte[] body) {
        return write(call, status, MediaType.APPLICATION_JSON_VALUE, body);
    }

    private static Mono<Void> write(Call call, int status, String type, byte[] body) {
        ServerHttpResponse response = call.response();
        response.setRawStatusCode(status);
        response.getHeaders().set(HttpHeaders.CONTENT_TYPE, type);
        response.getHeaders().setContentLength(body.length);
        call.end(false);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }
}
