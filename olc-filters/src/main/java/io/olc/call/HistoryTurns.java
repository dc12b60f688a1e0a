package io.olc.call;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.olc.decision.Decider;
import io.olc.decision.SessionIds;
import io.olc.limit.LimitResult;
import io.olc.llm.request.Conversation;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;
import io.olc.model.Unit;
import io.olc.model.settings.SessionConfig;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import io.olc.session.history.Histories;
import io.olc.session.history.HistoryStore;
import io.olc.session.history.Turn;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Takes a session's turn and puts the kept messages before the new ones, so that the limits see the whole input. */
public final class HistoryTurns {
    private record Asked(Turn turn, LlmRequest whole) {}

    private record Refused(String configHash, LimitResult decision, Refusal refusal, long untilNanos) {
        boolean standsFor(Call call) {
            return call.startNanos() - untilNanos < 0
                    && configHash.equals(call.snapshot().config().hash());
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
    private final Decider decider;

    public HistoryTurns(Histories histories, Decider decider) {
        this.histories = histories;
        this.decider = decider;
    }

    /** False for a call that is being decided again, whose body has the history already. */
    public boolean isDue(Call call) {
        SessionConfig config = call.snapshot().config().sessions();
        return call.verdict().session() != null
                && config != null
                && config.history() != null
                && !SessionIds.isAgents(call.head(), config)
                && !call.resources().holdsTurn()
                && Conversation.supports(call.request().api());
    }

    /** Yields the whole request on the call's loop, or nothing if the call has ended meanwhile. Fails with a refusal. */
    public Mono<LlmRequest> begin(Call call) {
        SessionKey session = Objects.requireNonNull(call.verdict().session());
        Refused refused = justRefused.getIfPresent(session);
        if (refused != null && refused.standsFor(call)) {
            call.limited(refused.decision);
            return Mono.error(refused.refusal.toException());
        }
        // Not cancelled with the call: a lease that arrives too late has to be handed back.
        CompletableFuture<HistoryStore.Lease> leased = histories
                .begin(session, call.snapshot().config())
                .toFuture()
                .thenApplyAsync(
                        lease -> {
                            call.resources().holdTurn(lease);
                            return lease;
                        },
                        call.loop());
        return Mono.fromFuture(leased, true)
                .flatMap(lease -> ask(
                        call,
                        lease,
                        call.request(),
                        Objects.requireNonNull(call.snapshot().config().sessions())))
                .publishOn(Schedulers.fromExecutor(call.loop()))
                .map(asked -> {
                    call.turnAsked(asked.turn, decider.enlarged(call.verdict(), asked.whole));
                    return asked.whole;
                });
    }

    /** Takes note of a call that its limits have refused. */
    public void refused(Call call, Refusal refusal) {
        SessionKey session = call.verdict().session();
        LimitResult decision = call.limitResult();
        Refusal.Overrun overrun = refusal.overrun();
        // Only a refusal for its number of calls holds for whatever the session sends next.
        if (session != null
                && call.turn() != null
                && decision != null
                && overrun != null
                && Sessions.RULE.equals(refusal.rule())
                && overrun.unit() == Unit.REQUESTS) {
            long millis = Math.min(REMEMBER_MILLIS, refusal.retryAfterMillis());
            justRefused.put(
                    session,
                    new Refused(
                            call.snapshot().config().hash(),
                            decision,
                            refusal,
                            call.startNanos() + millis * 1_000_000));
        }
    }

    private Mono<Asked> ask(Call call, HistoryStore.Lease lease, LlmRequest request, SessionConfig config) {
        long keptBytes = lease.kept().size();
        // The turn has its own copy of all that the new body has, and taking the question apart makes two more.
        long copies = 2 * keptBytes + 3L * request.body().length;
        MemoryBudget.Claim claim = call.resources().body();
        if (call.ended() || claim == null) {
            return Mono.empty();
        }
        if (!claim.growBy(copies)) {
            return Mono.error(claim.refusal(copies).toException());
        }
        List<String> pointers = call.snapshot().bodyPointers();
        return Histories.work(keptBytes + request.body().length, () -> {
            Turn turn = histories.ask(lease, request, config);
            return new Asked(turn, request.api().read(turn.body(request), pointers));
        });
    }
}
