package io.olc.decision;

import io.olc.llm.ClosedRoutes;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.RouteConfig;
import io.olc.tenant.Caller;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;

/**
 * What is known of a request, which grows as it is routed, its caller is identified and its body is read.
 *
 * @param request null unless it is an inference request whose body has been read
 */
public record RequestFacts(
        Snapshot snapshot,
        long startMillis,
        RequestHead head,
        @Nullable Route routeIfAny,
        @Nullable Caller callerIfKnown,
        @Nullable LlmRequest request) {
    public static RequestFacts of(Snapshot snapshot, long startMillis, RequestHead head) {
        return new RequestFacts(snapshot, startMillis, head, null, null, null);
    }

    public RequestFacts withRoute(Route route) {
        return new RequestFacts(snapshot, startMillis, head, route, callerIfKnown, request);
    }

    public RequestFacts withCaller(Caller caller) {
        return new RequestFacts(snapshot, startMillis, head, routeIfAny, caller, request);
    }

    public RequestFacts withRequest(@Nullable LlmRequest read) {
        return new RequestFacts(snapshot, startMillis, head, routeIfAny, callerIfKnown, read);
    }

    public Route route() {
        return Objects.requireNonNull(routeIfAny);
    }

    public Caller caller() {
        return Objects.requireNonNull(callerIfKnown);
    }

    public long maxBodyBytes() {
        return Routes.number(
                route().getMetadata(), RouteConfig.MAX_BODY, snapshot.config().maxBodyBytes());
    }

    public Refusal noRoute() {
        return Refusal.of(
                ErrorCode.NOT_FOUND,
                "Nothing is served at " + head.method() + " " + RequestTags.shortened(head.path()) + "."
                        + ClosedRoutes.hint(head.method(), head.path()));
    }
}
