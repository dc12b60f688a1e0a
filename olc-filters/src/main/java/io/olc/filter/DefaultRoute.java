package io.olc.filter;

import io.olc.decision.RequestHead;
import io.olc.decision.Routes;
import io.olc.filter.own.ModelListFilter;
import io.olc.filter.own.OwnHistoryFilter;
import io.olc.filter.own.OwnLimitsFilter;
import io.olc.filter.own.OwnUsageFilter;
import io.olc.llm.Api;
import io.olc.proxy.StoredResponses;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.core.Ordered;
import reactor.core.publisher.Mono;

/** Takes the inference paths to whichever pool serves the model, and nothing else: backends have unguarded paths. */
public final class DefaultRoute {
    public static final Route ROUTE = Route.async()
            .id(Routes.DEFAULT_ID)
            .uri(Routes.DEFAULT_URI)
            .order(Ordered.LOWEST_PRECEDENCE)
            .asyncPredicate(exchange -> Mono.just(takes(exchange.getRequiredAttribute(ExchangeHead.ATTRIBUTE))))
            .build();

    private DefaultRoute() {}

    private static boolean takes(RequestHead head) {
        if (StoredResponses.serves(head)) {
            return true;
        }
        return head.method().equals("POST")
                ? Api.at(head.path()) != null
                : (head.method().equals("GET") && head.path().equals(OwnLimitsFilter.PATH))
                        || ModelListFilter.serves(head)
                        || OwnUsageFilter.serves(head)
                        || OwnHistoryFilter.serves(head);
    }
}
