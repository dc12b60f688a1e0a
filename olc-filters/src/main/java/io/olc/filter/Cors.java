package io.olc.filter;

import io.olc.call.Call;
import io.olc.decision.RequestFacts;
import io.olc.decision.RequestTags;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.TextMatcher;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.cors.reactive.CorsUtils;
import reactor.core.publisher.Mono;

/** Decides which web pages may call. The framework's support knows nothing of refusals or of a backend's own headers. */
final class Cors {
    private static final String PREFIX = "access-control-";
    private static final int PREFLIGHT_KEEPS_SECONDS = 600;
    private static final Pattern THIS_MACHINE = Pattern.compile("https?://(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?");

    private Cors() {}

    /** Without {@code cors}, preflights are left to the host application. */
    static boolean isOurPreflight(Call call, ServerHttpRequest request) {
        return configured(call) && CorsUtils.isPreFlightRequest(request);
    }

    static Mono<Void> answerPreflight(Call call) {
        Refusal refusal = refusal(call);
        if (refusal != null) {
            return OwnAnswers.refuse(call, refusal);
        }

        ServerHttpResponse response = call.response();
        response.setStatusCode(HttpStatus.NO_CONTENT);
        HttpHeaders headers = response.getHeaders();
        // As asked, since each release of an SDK brings headers of its own.
        headers.addAll(
                HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS,
                call.head().headers(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD));
        headers.addAll(
                HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS,
                call.head().headers(HttpHeaders.ACCESS_CONTROL_REQUEST_HEADERS));
        headers.setAccessControlMaxAge(PREFLIGHT_KEEPS_SECONDS);
        return response.setComplete();
    }

    /** A browser sends a "simple" POST with no preflight, and it would cost tokens even if the page could not read it. */
    static @Nullable Refusal refusal(Call call) {
        return refusal(
                call.facts(),
                () -> call.channel().localAddress() instanceof InetSocketAddress local
                        && local.getAddress().isLoopbackAddress());
    }

    static @Nullable Refusal refusal(RequestFacts facts, BooleanSupplier onLoopback) {
        String origin = facts.head().header(HttpHeaders.ORIGIN);
        if (origin == null || listed(facts, origin) || isOwnPage(facts, origin, onLoopback.getAsBoolean())) {
            return null;
        }
        return Refusal.of(
                ErrorCode.ACCESS_DENIED,
                "The origin '" + RequestTags.shortened(origin) + "' is not among the gateway's cors.origins.");
    }

    private static boolean isOwnPage(RequestFacts facts, String origin, boolean onLoopback) {
        // A page can point its own name at 127.0.0.1, and there an open gateway has no other guard.
        if (facts.snapshot().config().open()
                && onLoopback
                && !THIS_MACHINE.matcher(origin).matches()) {
            return false;
        }
        String site = facts.head().header("sec-fetch-site");
        return site == null
                ? origin.endsWith("://" + facts.head().header(HttpHeaders.HOST))
                : site.equals("same-origin");
    }

    /** Comes last, so that it can expose all the other headers. */
    static void addTo(HttpHeaders headers, Call call) {
        if (call.facts().routeIfAny() != null && headers.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN)) {
            List.copyOf(headers.headerNames()).stream()
                    .filter(name -> name.regionMatches(true, 0, PREFIX, 0, PREFIX.length()))
                    .forEach(headers::remove);
        }
        if (!configured(call)) {
            return;
        }
        if (headers.getVary().stream().noneMatch(HttpHeaders.ORIGIN::equalsIgnoreCase)) {
            headers.add(HttpHeaders.VARY, HttpHeaders.ORIGIN);
        }
        String origin = call.head().header(HttpHeaders.ORIGIN);
        if (origin != null && listed(call.facts(), origin)) {
            headers.setAccessControlExposeHeaders(List.copyOf(headers.headerNames()));
            headers.setAccessControlAllowOrigin(origin);
        }
    }

    private static boolean configured(Call call) {
        return !call.snapshot().config().corsOrigins().isEmpty();
    }

    private static boolean listed(RequestFacts facts, String origin) {
        return new TextMatcher.AnyOf(facts.snapshot().config().corsOrigins()).matches(origin);
    }
}
