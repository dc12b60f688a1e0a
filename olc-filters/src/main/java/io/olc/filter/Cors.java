package io.olc.filter;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.TextMatcher;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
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
    static boolean isOurPreflight(Call call) {
        return configured(call) && CorsUtils.isPreFlightRequest(call.exchange.getRequest());
    }

    static Mono<Void> answerPreflight(Call call) {
        Refusal refusal = refusal(call);
        if (refusal != null) {
            return OwnAnswers.refuse(call, refusal);
        }
        HttpHeaders asked = call.exchange.getRequest().getHeaders();
        ServerHttpResponse response = call.exchange.getResponse();
        response.setStatusCode(HttpStatus.NO_CONTENT);
        HttpHeaders headers = response.getHeaders();
        // As asked, since each release of an SDK brings headers of its own.
        headers.addAll(
                HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS, asked.getOrEmpty(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD));
        headers.addAll(
                HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS, asked.getOrEmpty(HttpHeaders.ACCESS_CONTROL_REQUEST_HEADERS));
        headers.setAccessControlMaxAge(PREFLIGHT_KEEPS_SECONDS);
        return response.setComplete();
    }

    /** A browser sends a "simple" POST with no preflight, and it would cost tokens even if the page could not read it. */
    static @Nullable Refusal refusal(Call call) {
        String origin = origin(call);
        if (origin == null || listed(call, origin) || isOwnPage(call, origin)) {
            return null;
        }
        return Refusal.of(
                ErrorCode.ACCESS_DENIED,
                "The origin '" + CallTags.shortened(origin) + "' is not among the gateway's cors.origins.");
    }

    private static boolean isOwnPage(Call call, String origin) {
        // A page can point its own name at 127.0.0.1, and there an open gateway has no other guard.
        if (call.snapshot.config().open()
                && call.channel.localAddress() instanceof InetSocketAddress local
                && local.getAddress().isLoopbackAddress()
                && !THIS_MACHINE.matcher(origin).matches()) {
            return false;
        }
        HttpHeaders headers = call.exchange.getRequest().getHeaders();
        String site = headers.getFirst("sec-fetch-site");
        return site == null ? origin.endsWith("://" + headers.getFirst(HttpHeaders.HOST)) : site.equals("same-origin");
    }

    /** Comes last, so that it can expose all the other headers. */
    static void addTo(HttpHeaders headers, Call call) {
        if (call.route != null && headers.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN)) {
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
        String origin = origin(call);
        if (origin != null && listed(call, origin)) {
            headers.setAccessControlExposeHeaders(List.copyOf(headers.headerNames()));
            headers.setAccessControlAllowOrigin(origin);
        }
    }

    private static boolean configured(Call call) {
        return !call.snapshot.config().corsOrigins().isEmpty();
    }

    private static @Nullable String origin(Call call) {
        return call.exchange.getRequest().getHeaders().getOrigin();
    }

    private static boolean listed(Call call, String origin) {
        return new TextMatcher.AnyOf(call.snapshot.config().corsOrigins()).matches(origin);
    }
}
