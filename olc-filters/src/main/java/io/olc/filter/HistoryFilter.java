package io.olc.filter;

import io.olc.filter.http.RequestBodies;
import io.olc.llm.Conversation;
import io.olc.llm.LlmRequest;
import io.olc.model.SessionConfig;
import io.olc.session.SessionKey;
import io.olc.session.history.Histories;
import io.olc.session.history.HistoryStore;
import io.olc.session.history.Turn;
import java.util.List;
import java.util.Objects;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Takes a session's turn and puts the kept messages before the new ones, so that the limits see the whole input. */
public final class HistoryFilter extends Stage {
    private record Asked(Turn turn, LlmRequest whole) {}

    private final Histories histories;
    private final InferenceReader reader;

    public HistoryFilter(Histories histories, InferenceReader reader) {
        super(HISTORY);
        this.histories = histories;
        this.reader = reader;
    }

    @Override
    Mono<Void> filter(Call call, ServerWebExchange exchange, GatewayFilterChain chain) {
        SessionKey session = call.session;
        SessionConfig config = call.snapshot.config().sessions();
        Call.Inference inference = call.inference;
        // With a lease, the call is being decided again, and its body has the history already.
        if (session == null
                || config == null
                || config.history() == null
                || inference == null
                || call.lease != null
                || !Conversation.supports(inference.request().api())) {
            return chain.filter(exchange);
        }
        // Not cancelled with the call: a lease that arrives too late has to be handed back.
        return Mono.fromFuture(
                        histories
                                .begin(session, config)
                                .toFuture()
                                .thenApplyAsync(lease -> accept(call, lease), call.loop()),
                        true)
                .flatMap(lease -> ask(call, lease, inference.request(), config))
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(asked -> {
                    call.turn = asked.turn;
                    return chain.filter(RequestBodies.withBody(
                            exchange,
                            reader.adopt(call, asked.whole, inference.target()).body()));
                });
    }

    private static HistoryStore.Lease accept(Call call, HistoryStore.Lease lease) {
        call.lease = lease;
        if (call.ended) {
            lease.release();
        }
        return lease;
    }

    private Mono<Asked> ask(Call call, HistoryStore.Lease lease, LlmRequest request, SessionConfig config) {
        long keptBytes = lease.kept().size();
        // The turn has its own copy of all that the new body has.
        if (call.ended || !Objects.requireNonNull(call.bodyClaim).growBy(2 * keptBytes + request.body().length)) {
            return Mono.error(RequestBodies.NO_ROOM.toException());
        }
        List<String> pointers = call.snapshot.bodyPointers();
        return Histories.work(keptBytes + request.body().length, () -> {
            Turn turn = histories.ask(lease, request, config);
            return new Asked(turn, request.api().read(turn.body(request), pointers));
        });
    }
}
