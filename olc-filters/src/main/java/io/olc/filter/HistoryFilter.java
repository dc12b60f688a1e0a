package io.olc.filter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.filter.http.BodyBudget;
import io.olc.filter.http.RequestBodies;
import io.olc.limit.Decision;
import io.olc.llm.Conversation;
import io.olc.llm.LlmRequest;
import io.olc.model.Refusal;
import io.olc.model.SessionConfig;
import io.olc.model.Unit;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import io.olc.session.history.Histories;
import io.olc.session.history.HistoryStore;
import io.olc.session.history.Turn;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Takes a session's turn and puts the kept messages before the new ones, so that the limits see the whole input. */
public final class HistoryFilter extends Stage {
    private record Asked(Turn turn, LlmRequest whole) {}

    private record Refused(String configHash, Decision decision, Refusal refusal, long untilNanos) {
        boolean standsFor(Call call) {
            return call.startNanos - untilNanos < 0
                    && configHash.equals(call.snapshot.config().hash());
        }
    }

    private static final long REMEMBER_MILLIS = 250;
    private static final int MAX_REMEMBERED = 1000;

    /** So that a session that floods past its limit does not have its history fetched for every call. */
    private final Cache<SessionKey, Refused> justRefused = Caffeine.newBuilder()
            .maximumSize(MAX_REMEMBERED)
            .executor(Runnable::run)
            .build();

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
        Refused refused = justRefused.getIfPresent(session);
        if (refused != null && refused.standsFor(call)) {
            call.decision = refused.decision;
            return OwnAnswers.refuse(call, refused.refusal);
        }
        // Not cancelled with the call: a lease that arrives too late has to be handed back.
        return Mono.fromFuture(
                        histories
                                .begin(session, call.snapshot.config())
                                .toFuture()
                                .thenApplyAsync(lease -> accept(call, lease), call.loop()),
                        true)
                .flatMap(lease -> ask(call, lease, inference.request(), config))
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .flatMap(asked -> {
                    call.turn = asked.turn;
                    return chain.filter(RequestBodies.withBody(
                                    exchange,
                                    reader.adopt(call, asked.whole, inference.target())
                                            .body()))
                            .doOnTerminate(() -> remember(call, session));
                });
    }

    private void remember(Call call, SessionKey session) {
        Decision decision = call.decision;
        Refusal refusal = decision == null ? null : decision.refusal();
        Refusal.Overrun overrun = refusal == null ? null : refusal.overrun();
        // Only a refusal for its number of calls holds for whatever the session sends next.
        if (decision != null
                && refusal != null
                && overrun != null
                && Sessions.RULE.equals(refusal.rule())
                && overrun.unit() == Unit.REQUESTS) {
            long millis = Math.min(REMEMBER_MILLIS, refusal.retryAfterMillis());
            justRefused.put(
                    session,
                    new Refused(
                            call.snapshot.config().hash(), decision, refusal, call.startNanos + millis * 1_000_000));
        }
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
        // The turn has its own copy of all that the new body has, and taking the question apart makes two more.
        long copies = 2 * keptBytes + 3L * request.body().length;
        BodyBudget.Claim claim = call.bodyClaim;
        if (call.ended || claim == null) {
            return Mono.empty();
        }
        if (!claim.growBy(copies)) {
            return Mono.error(RequestBodies.noRoom(claim, copies).toException());
        }
        List<String> pointers = call.snapshot.bodyPointers();
        return Histories.work(keptBytes + request.body().length, () -> {
            Turn turn = histories.ask(lease, request, config);
            return new Asked(turn, request.api().read(turn.body(request), pointers));
        });
    }
}
