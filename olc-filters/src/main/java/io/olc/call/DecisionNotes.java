package io.olc.call;

import io.olc.decision.RequestFacts;
import io.olc.decision.RequestTags;
import io.olc.decision.Routes;
import io.olc.decision.Verdict;
import io.olc.model.Priority;
import io.olc.rule.Rule;
import io.olc.usage.RecordedDecision;
import java.util.ArrayList;
import java.util.List;
import org.springframework.cloud.gateway.route.Route;

/** Takes down for a call's record what it was decided by. */
final class DecisionNotes {
    /** Less than this is the store's own time to answer. */
    private static final long LEAST_WAIT_MILLIS = 10;

    private DecisionNotes() {}

    static RecordedDecision of(Call call, long nowNanos) {
        Verdict verdict = call.verdict();
        RequestFacts facts = verdict.facts();
        Route route = facts.routeIfAny();
        // Both are by the wall clock, as the counters are, and that may have jumped.
        long most = (nowNanos - call.startNanos()) / 1_000_000 + 1;
        long decided = Math.min(most, Math.max(0, call.decidedAtMillis() - facts.startMillis()));
        long waited = Math.min(most, call.limitedAtMillis() - call.decidedAtMillis());
        return new RecordedDecision(
                facts.snapshot().config().hash(),
                route == null || Routes.isDefault(route) ? null : route.getId(),
                RequestTags.shortened(facts.head().method()),
                facts.request() != null && facts.request().stream(),
                names(verdict.rules(), false),
                names(verdict.rules(), true),
                facts.callerIfKnown() == null ? Priority.STANDARD : call.priority(),
                RecordedDecision.Expected.of(verdict.demand()),
                decided,
                waited < LEAST_WAIT_MILLIS ? 0 : waited);
    }

    private static List<String> names(List<Rule> rules, boolean shadow) {
        List<String> names = null;
        for (Rule rule : rules) {
            if (rule.shadow() == shadow) {
                names = names == null ? new ArrayList<>(rules.size()) : names;
                names.add(rule.name());
            }
        }
        return names == null ? List.of() : names;
    }
}
