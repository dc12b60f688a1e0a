package io.olc.decision;

import static java.util.Objects.requireNonNullElse;

import io.olc.limit.Counter;
import io.olc.limit.CounterStatus;
import io.olc.limit.LimitResult;
import io.olc.limit.LimitStore;
import io.olc.limit.Reading;
import io.olc.limit.Tokens;
import io.olc.llm.ErrorBodies;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.model.settings.GatewayConfig;
import io.olc.pool.Pool;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Says what would become of a request, reading the counters where a real call takes from them. */
public final class Explainer {
    private final Decider decider;
    private final Demands demands;
    private final LimitStore store;

    public Explainer(Decider decider, Demands demands, LimitStore store) {
        this.decider = decider;
        this.demands = demands;
        this.store = store;
    }

    /** @param notes what the answer does not take into account, as far as the caller knows */
    public Mono<Explanation> explain(RequestFacts facts, Sample sample, List<String> notes) {
        Verdict verdict = withAssumedTokens(decider.decide(facts, null), sample);
        // The gateway's own answers cost nothing.
        if (verdict.refusal() != null || (Routes.isDefault(facts.route()) && facts.request() == null)) {
            return Mono.just(explanation(verdict, List.of(), notes));
        }
        List<Counter> counters = verdict.counters();
        Verdict fitted = verdict.with(verdict.tags(), verdict.demand().fittedTo(counters));
        return Mono.fromFuture(store.peek(counters, fitted.demand().reservation()), true)
                .map(readings -> explanation(fitted, readings, notes));
    }

    private Verdict withAssumedTokens(Verdict verdict, Sample sample) {
        LlmRequest request = verdict.facts().request();
        Target target = verdict.target();
        return request == null || target == null
                ? verdict
                : verdict.with(
                        verdict.tags(),
                        demands.of(
                                verdict.facts(),
                                request,
                                target,
                                requireNonNullElse(
                                        sample.inputTokens(), verdict.demand().inputTokens()),
                                requireNonNullElse(sample.maxTokens(), Demands.outputCap(request, target))));
    }

    public static Explanation explanation(Verdict verdict, List<Reading> readings, List<String> givenNotes) {
        GatewayConfig config = verdict.facts().snapshot().config();
        Tokens reservation = verdict.demand().reservation();
        Refusal refusal =
                verdict.refusal() != null ? verdict.refusal() : LimitResult.worstRefusal(readings, reservation, false);
        Refusal shadowRefusal = verdict.shadowRefusal() != null || refusal != null
                ? verdict.shadowRefusal()
                : LimitResult.worstRefusal(readings, reservation, true);
        Pool pool = verdict.target() == null ? null : verdict.target().pool();
        List<String> notes = new ArrayList<>(givenNotes);
        if (verdict.session() != null
                && config.sessions() != null
                && config.sessions().history() != null) {
            notes.add("The session's kept history would add to the input.");
        }
        if (refusal == null && pool != null) {
            notes.add(
                    pool.isDown()
                            ? "Pool '" + pool.name() + "' has no healthy endpoint."
                            : "The pool's queue may still shed the call, with 429 overloaded.");
        }
        return new Explanation(
                verdict.tags().valuesOf(Stream.concat(Tags.BUILT_IN.stream(), config.tags().keySet().stream())),
                verdict.rules().stream()
                        .map(rule -> new Explanation.MatchedRule(rule.name(), rule.shadow()))
                        .toList(),
                readings.stream()
                        .map(reading -> new Explanation.CheckedLimit(
                                CounterStatus.of(reading), reading.limit().shadow(), reading.fits()))
                        .toList(),
                verdict.demand().inputTokens(),
                verdict.demand().outputStep(),
                pool == null ? null : pool.name(),
                pool == null ? null : verdict.priority().word(),
                refused(verdict, refusal),
                refused(verdict, shadowRefusal),
                notes);
    }

    private static Explanation.@Nullable Refused refused(Verdict verdict, @Nullable Refusal refusal) {
        if (refusal == null) {
            return null;
        }
        long wait = refusal.retryAfterMillis();
        LlmRequest request = verdict.facts().request();
        return new Explanation.Refused(
                ErrorBodies.status(request == null ? null : request.api(), refusal),
                refusal.code().word(),
                refusal.rule(),
                refusal.message(),
                wait == 0 || wait == Refusal.NEVER ? null : wait);
    }
}
