package io.olc.filter.own;

import io.olc.call.Call;
import io.olc.decision.RequestHead;
import io.olc.decision.Routes;
import io.olc.decision.SessionIds;
import io.olc.filter.OwnAnswers;
import io.olc.filter.StageFilter;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import io.olc.session.history.Histories;
import java.util.Objects;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.http.HttpMethod;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.json.JsonMapper;

/** Lets a caller read and delete the history of its own session. It must be admitted, but costs nothing. */
public final class OwnHistoryFilter extends StageFilter {
    private static final String PATH = "/olc/sessions";
    private static final Refusal NONE = Refusal.of(ErrorCode.NOT_FOUND, "No history is kept for this session.");

    private final Histories histories;

    public OwnHistoryFilter(Histories histories) {
        super(OWN_ANSWERS);
        this.histories = histories;
    }

    public static boolean serves(RequestHead head) {
        return (head.method().equals("GET") || head.method().equals("DELETE"))
                && (head.path().equals(PATH) || head.path().startsWith(PATH + "/"));
    }

    /** The query can name any id, even one that no path may hold. */
    private static String id(Call call) {
        return call.head().path().equals(PATH)
                ? Objects.requireNonNullElse(call.head().query("id"), "")
                : call.head().path().substring(PATH.length() + 1);
    }

    @Override
    protected Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        if (!serves(call.head()) || !Routes.isDefault(call.facts().route())) {
            return chain.filter(exchange);
        }
        Sessions sessions = call.snapshot().sessions();
        if (sessions == null || sessions.config().history() == null) {
            return OwnAnswers.refuse(call, NONE);
        }
        SessionKey session = SessionIds.named(call.facts(), sessions, id(call));
        Mono<byte[]> answer = HttpMethod.GET.equals(exchange.getRequest().getMethod())
                ? histories.read(session, sessions.config())
                : Mono.fromFuture(
                                histories
                                        .delete(session, call.snapshot().config())
                                        .toFuture(),
                                true)
                        .filter(found -> found)
                        .map(found -> deleted(session));
        return answer.switchIfEmpty(Mono.error(NONE::toException))
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(json -> {
                    call.response().getHeaders().setCacheControl("no-store");
                    return OwnAnswers.json(call, 200, json);
                });
    }

    private static byte[] deleted(SessionKey session) {
        JsonMapper json = JsonMapper.shared();
        return json.writeValueAsBytes(json.createObjectNode()
                .put("id", session.id())
                .put("object", "session")
                .put("deleted", true));
    }
}
