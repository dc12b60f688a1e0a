package io.olc.filter;

import io.olc.call.Call;
import io.olc.call.MemoryBudget;
import io.olc.decision.Credentials;
import io.olc.decision.Decider;
import io.olc.decision.SessionIds;
import io.olc.decision.Verdict;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;
import io.olc.proxy.client.InferenceBodies;
import io.olc.proxy.client.OpenCalls;
import io.olc.proxy.client.RequestBodies;
import io.olc.proxy.client.StreamedUpload;
import io.olc.session.HotSessions;
import io.olc.session.SessionKey;
import io.olc.tenant.Caller;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds the caller, reads the body, and has the {@link Decider} decide. */
public final class DecisionFilter extends StageFilter {
    /** The body that route filters were given. Any other means that one of them has replaced it. */
    private static final String BODY = DecisionFilter.class.getName() + ".body";

    private final OpenCalls openCalls;
    private final InferenceBodies bodies;
    private final Decider decider;
    private final HotSessions hotSessions;

    public DecisionFilter(OpenCalls openCalls, MemoryBudget bodyBudget, Decider decider, HotSessions hotSessions) {
        super(DECISION);
        this.openCalls = openCalls;
        this.bodies = new InferenceBodies(bodyBudget);
        this.decider = decider;
        this.hotSessions = hotSessions;
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        call.routed(exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR));
        Refusal foreignPage = Cors.refusal(call);
        if (foreignPage != null) {
            return OwnAnswers.refuse(call, foreignPage);
        }
        Caller known = Credentials.known(call.facts());
        return known != null
                ? call.onLoop(() -> from(known, call, exchange, chain))
                : Credentials.verify(call.facts())
                        .flatMap(caller -> call.onLoop(() -> from(caller, call, exchange, chain)));
    }

    private Mono<Void> from(Caller caller, Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        call.identified(caller);
        if (!call.channel().isActive()) {
            call.end(true);
            return Mono.empty();
        }
        Refusal noRoom = openCalls.enter(call);
        Api api = ExchangeHead.inferenceApi(
                exchange.getRequest().getMethod(),
                call.head().path(),
                call.facts().route());
        return noRoom != null
                ? OwnAnswers.refuse(call, noRoom)
                : decide(call, api, BackendHeadersFilter.forNextHop(withUnreadBody(exchange)), chain);
    }

    /** @param api null if the body is not the gateway's to read */
    Mono<Void> decide(Call call, @Nullable Api api, ServerWebExchange exchange, GatewayFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        long maxBytes = call.facts().maxBodyBytes();
        if (request.getHeaders().getContentLength() > maxBytes) {
            return OwnAnswers.refuse(call, RequestBodies.tooLarge(maxBytes));
        }
        return api == null
                ? proceed(call, null, withBody(exchange, RequestBodies.capped(request.getBody(), maxBytes)), chain)
                : read(call, api, exchange).flatMap(read -> proceed(call, read, withBodyOf(read, exchange), chain));
    }

    private Mono<LlmRequest> read(Call call, Api api, ServerWebExchange exchange) {
        Map<String, Object> attributes = exchange.getAttributes();
        if (call.facts().request() != null) {
            // A route's filter has had the body, and so all of it is held.
            attributes.remove(StreamedUpload.ATTRIBUTE);
        } else if (api.takesAudio()) {
            return bodies.readUpload(
                    call, api, exchange.getRequest(), upload -> attributes.put(StreamedUpload.ATTRIBUTE, upload));
        }
        return bodies.read(call, api, exchange.getRequest());
    }

    private Mono<Void> proceed(
            Call call, @Nullable LlmRequest read, ServerWebExchange exchange, GatewayFilterChain chain) {
        SessionKey earlier = call.verdict().session();
        Verdict verdict = decider.decide(call.facts().withRequest(read), earlier);
        call.decided(verdict);
        if (earlier == null && verdict.session() != null) {
            hotSessions.add(SessionIds.shown(verdict.facts(), verdict.session()));
        }
        return verdict.refusal() == null ? chain.filter(exchange) : OwnAnswers.refuse(call, verdict.refusal());
    }

    /** A predicate that has read the body leaves a request from which it can be read again. */
    private static ServerWebExchange withUnreadBody(ServerWebExchange exchange) {
        Object left = exchange.getAttributes().remove(ServerWebExchangeUtils.CACHED_SERVER_HTTP_REQUEST_DECORATOR_ATTR);
        return left instanceof ServerHttpRequest request
                ? exchange.mutate().request(request).build()
                : exchange;
    }

    static ServerWebExchange withBodyOf(LlmRequest request, ServerWebExchange exchange) {
        StreamedUpload upload = request.unfinished() ? exchange.getAttribute(StreamedUpload.ATTRIBUTE) : null;
        Flux<DataBuffer> body = Flux.defer(() -> (upload == null ? Mono.just(request.body()) : upload.hold())
                .map(exchange.getResponse().bufferFactory()::wrap));
        exchange.getAttributes().put(BODY, body);
        return withBody(exchange, body);
    }

    static boolean hasSameBody(ServerWebExchange exchange) {
        return exchange.getRequest().getBody().equals(exchange.getAttribute(BODY));
    }

    private static ServerWebExchange withBody(ServerWebExchange exchange, Flux<DataBuffer> body) {
        ServerHttpRequest request = new ServerHttpRequestDecorator(exchange.getRequest()) {
            @Override
            public Flux<DataBuffer> getBody() {
                return body;
            }
        };
        return exchange.mutate().request(request).build();
    }
}
