package io.olc.filter;

import io.olc.filter.http.CanonicalPath;
import io.olc.filter.http.RequestBodies;
import io.olc.limit.Permit;
import io.olc.llm.Api;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Decides again if a route's filters have rewritten the call into an inference request, or replaced its body: the
 * backend must not get a request other than the one that was let through.
 */
public final class RecheckFilter extends Stage {
    private final MatchFilter match;
    private final AdmissionFilter admission;
    private final SessionFilter session;
    private final HistoryFilter history;
    private final FlowFilter flow;

    public RecheckFilter(
            MatchFilter match,
            AdmissionFilter admission,
            SessionFilter session,
            HistoryFilter history,
            FlowFilter flow) {
        super(RECHECK);
        this.match = match;
        this.admission = admission;
        this.session = session;
        this.history = history;
        this.flow = flow;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!HeldBody.takeBack(call)) {
            return Mono.error(RequestBodies.NO_ROOM.toException());
        }
        String path = exchange.getRequest().getURI().getRawPath();
        Api rewritten = MatchFilter.isRead(exchange)
                ? null
                : Api.endingOf(CanonicalPath.of(path).text());
        if (Routes.toPool(call.route())
                && (rewritten == null || !rewritten.path().equals(path))) {
            return OwnAnswers.refuse(call, OwnAnswers.noRoute(call));
        }
        Call.Inference read = call.inference;
        Api api = rewritten == null && read != null ? read.request().api() : rewritten;
        if (api == null
                || (read != null
                        && read.request().api() == api
                        && read.body().equals(exchange.getRequest().getBody()))) {
            return chain.filter(exchange);
        }
        return call.onLoop(() -> {
            Permit permit = call.permit();
            if (permit != null) {
                permit.refund();
            }
            call.decision = null;
            call.shadowRefusal = null;
            GatewayFilterChain fromHistory = named -> history.filter(named, whole -> flow.filter(whole, chain));
            return match.match(
                    call,
                    api,
                    exchange,
                    matched -> admission.filter(matched, admitted -> session.filter(admitted, fromHistory)));
        });
    }
}
