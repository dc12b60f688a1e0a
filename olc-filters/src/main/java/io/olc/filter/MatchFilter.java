package io.olc.filter;

import io.olc.filter.http.RequestBodies;
import io.olc.limit.Demand;
import io.olc.llm.Api;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RouteConfig;
import io.olc.tenant.Caller;
import java.util.ArrayList;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The first stage: who is calling, what for, and which rules that matches. */
public final class MatchFilter extends Stage {
    private static final Refusal UNKNOWN_KEY = Refusal.of(
            ErrorCode.INVALID_API_KEY,
            "The API key is missing or unknown. Send it as 'Authorization: Bearer KEY' or 'x-api-key: KEY'.");

    private final InferenceReader inferenceReader;
    private final OpenCalls openCalls;

    public MatchFilter(InferenceReader inferenceReader, OpenCalls openCalls) {
        super(MATCH);
        this.openCalls = openCalls;
        this.inferenceReader = inferenceReader;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        call.route = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
        Refusal foreignPage = Cors.refusal(call);
        if (foreignPage != null) {
            return OwnAnswers.refuse(call, foreignPage);
        }
        HttpHeaders headers = exchange.getRequest().getHeaders();
        String authorization = headers.getFirst(HttpHeaders.AUTHORIZATION);
        String apiKey = headers.getFirst(BackendHeaders.API_KEY);
        call.caller = call.snapshot.tenants().identify(authorization, apiKey);
        if (call.caller != null) {
            return call.onLoop(() -> identified(call, exchange, chain));
        }
        Mono<Caller> verified = call.snapshot.tenants().verifyToken(authorization, apiKey);
        if (verified == null) {
            return OwnAnswers.refuse(call, UNKNOWN_KEY);
        }
        return verified.publishOn(Schedulers.fromExecutor(call.loop())).flatMap(caller -> {
            call.caller = caller;
            return call.channel.isActive() ? identified(call, exchange, chain) : Mono.empty();
        });
    }

    private Mono<Void> identified(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        Refusal noRoom = openCalls.enter(call);
        if (noRoom != null) {
            return OwnAnswers.refuse(call, noRoom);
        }
        HttpHeaders headers = exchange.getRequest().getHeaders();
        if (!call.snapshot.tenants().open()) {
            call.credentials = new ArrayList<>(headers.getOrEmpty(HttpHeaders.AUTHORIZATION));
            call.credentials.addAll(headers.getOrEmpty(BackendHeaders.API_KEY));
        }
        // Not only POST, since some backends do not look at the method.
        return match(
                call, isRead(exchange) ? null : call.api, BackendHeaders.forNextHop(withUnreadBody(exchange)), chain);
    }

    /** A predicate that has read the body leaves a request from which it can be read again. */
    private static ServerWebExchange withUnreadBody(ServerWebExchange exchange) {
        Object left = exchange.getAttributes().remove(ServerWebExchangeUtils.CACHED_SERVER_HTTP_REQUEST_DECORATOR_ATTR);
        return left instanceof ServerHttpRequest request
                ? exchange.mutate().request(request).build()
                : exchange;
    }

    static boolean isRead(ServerWebExchange exchange) {
        HttpMethod method = exchange.getRequest().getMethod();
        return HttpMethod.GET.equals(method) || HttpMethod.HEAD.equals(method) || HttpMethod.OPTIONS.equals(method);
    }

    /** @param api null if the body is not the gateway's to read */
    Mono<Void> match(Call call, @Nullable Api api, ServerWebExchange exchange, GatewayFilterChain chain) {
        Map<String, Object> metadata = call.route().getMetadata();
        long maxBytes = Routes.number(
                metadata, RouteConfig.MAX_BODY, call.snapshot.config().maxBodyBytes());
        long declaredBytes = exchange.getRequest().getHeaders().getContentLength();
        if (declaredBytes > maxBytes) {
            return OwnAnswers.refuse(call, RequestBodies.tooLarge(maxBytes));
        }
        if (api == null) {
            long cost = Routes.number(metadata, RouteConfig.COST, 0);
            boolean metered = cost > 0 || metadata.containsKey(RouteConfig.USAGE_HEADER);
            call.demand = metered ? Demand.ofInput(cost) : Demand.NO_TOKENS;
            call.rules = call.snapshot.rules().matching(call.tags);
            return chain.filter(RequestBodies.withBody(
                    exchange, RequestBodies.capped(exchange.getRequest().getBody(), maxBytes)));
        }
        return inferenceReader
                .read(call, api, exchange, declaredBytes, maxBytes)
                .flatMap(inference -> {
                    call.rules = call.snapshot.rules().matching(call.tags);
                    return chain.filter(RequestBodies.withBody(exchange, inference.body()));
                });
    }
}
