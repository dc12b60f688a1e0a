package io.olc.decision;

import io.olc.limit.Counter;
import io.olc.limit.Demand;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.rule.Rule;
import io.olc.session.SessionKey;
import io.olc.session.Sessions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is to become of a request, short of taking its limits.
 *
 * @param modelKnown whether the file or a backend names the model that the caller asked for
 * @param target null unless it is an inference request that may use its model
 * @param refusal null if it is admitted
 * @param shadowRefusal what a shadow rule would have said
 */
public record Verdict(
        RequestTags tags,
        boolean modelKnown,
        @Nullable Target target,
        Demand demand,
        List<Rule> rules,
        @Nullable SessionKey session,
        @Nullable Refusal refusal,
        @Nullable Refusal shadowRefusal) {
    /** For a request that got no further than these facts. */
    public static Verdict undecided(RequestFacts facts, @Nullable Refusal refusal) {
        return refused(facts, null, false, refusal);
    }

    static Verdict refused(RequestFacts facts, @Nullable String model, boolean modelKnown, @Nullable Refusal refusal) {
        return new Verdict(
                new RequestTags(facts, model, model),
                modelKnown,
                null,
                Demand.NO_TOKENS,
                List.of(),
                null,
                refusal,
                null);
    }

    public RequestFacts facts() {
        return tags.facts();
    }

    /** Every counter that the call must fit. */
    public List<Counter> counters() {
        List<Counter> counters = new ArrayList<>();
        for (Rule rule : rules) {
            // Had the shadow denial been real, the call would not have reached the shadow limits.
            if (!rule.shadow() || shadowRefusal == null) {
                rule.addCounters(tags, demand, counters);
            }
        }
        Sessions sessions = facts().snapshot().sessions();
        if (sessions != null && session != null) {
            sessions.addCounters(session, counters);
        }
        return counters;
    }

    /** The first enforced rule's that sets one, else the tenant's. */
    public Priority priority() {
        for (Rule rule : rules) {
            Priority priority = rule.priority();
            if (priority != null && !rule.shadow()) {
                return priority;
            }
        }
        return facts().caller().priority();
    }

    Verdict with(RequestTags otherTags, Demand otherDemand) {
        return new Verdict(otherTags, modelKnown, target, otherDemand, rules, session, refusal, shadowRefusal);
    }

    Verdict inSession(@Nullable SessionKey key) {
        return key == null ? this : new Verdict(tags, modelKnown, target, demand, rules, key, refusal, shadowRefusal);
    }

    Verdict refusedFor(Refusal why) {
        return new Verdict(tags, modelKnown, target, demand, rules, session, why, shadowRefusal);
    }
}
