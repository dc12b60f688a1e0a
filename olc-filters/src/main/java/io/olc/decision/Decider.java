package io.olc.decision;

import io.olc.limit.Demand;
import io.olc.llm.request.LlmRequest;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import io.olc.model.settings.AliasConfig;
import io.olc.pool.Aliases;
import io.olc.pool.Pools;
import io.olc.rule.Rule;
import io.olc.session.SessionKey;
import io.olc.tenant.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides on a request: its model and pool, what it may cost, the rules that match, whether they admit it, and its
 * session, in that order. It takes nothing and changes nothing, so it answers for real calls and imagined ones alike.
 */
public final class Decider {
    private static final TextMatcher ANY_MODEL = TextMatcher.of("*");

    private final Demands demands;
    private final TenantSeparation separation;
    private final RouteRules routeRules;

    public Decider(Demands demands, TenantSeparation separation, RouteRules routeRules) {
        this.demands = demands;
        this.separation = separation;
        this.routeRules = routeRules;
    }

    /** @param session the call's, if an earlier verdict has given it one */
    public Verdict decide(RequestFacts facts, @Nullable SessionKey session) {
        Verdict verdict = decide(facts);
        if (session != null
                || verdict.refusal() != null
                || verdict.target() == null
                || !Objects.requireNonNull(facts.request()).api().costsTokens()) {
            return verdict.inSession(session);
        }
        try {
            return verdict.inSession(SessionIds.find(verdict.tags(), verdict.tags()));
        } catch (RefusedException badId) {
            return verdict.refusedFor(badId.refusal());
        }
    }

    private Verdict decide(RequestFacts facts) {
        LlmRequest request = facts.request();
        if (request == null) {
            return admit(new RequestTags(facts, null, null), false, null, Routes.demand(facts.route()));
        }
        Pools pools = Routes.pools(facts.route(), facts.snapshot().pools());
        String model = request.model() != null ? request.model() : pools.soleModel();
        if (model == null && mayLackModel(facts, request)) {
            Refusal refusal = separation.refusal(facts, request, null);
            return refusal != null
                    ? Verdict.undecided(facts, refusal)
                    : admit(
                            new RequestTags(facts, null, null),
                            false,
                            new Target("", null),
                            Routes.demand(facts.route()));
        }
        if (model == null) {
            return Verdict.undecided(facts, Refusal.of(ErrorCode.INVALID_REQUEST, "The request must name a 'model'."));
        }
        if (!Routes.toPool(facts.route())) {
            return decide(facts, model, false, new Target(model, null));
        }
        AliasConfig alias = facts.snapshot().aliases().find(model, pools);
        boolean exactAlias = alias != null && alias.name().equals(model);
        try {
            Target target = alias == null
                    ? direct(facts, model, pools)
                    : Target.of(Aliases.draw(alias, splitSeed(facts, model)), alias.fallback(), pools);
            target = following(facts, request, target, alias, pools);
            return decide(facts, model, alias == null ? target.known() : exactAlias, target);
        } catch (RefusedException unserved) {
            return Verdict.refused(facts, model, exactAlias, unserved.refusal());
        }
    }

    /** An upload to a URL may yet name one, and a server that has only one needs none. */
    private static boolean mayLackModel(RequestFacts facts, LlmRequest request) {
        return request.api().takesAudio()
                && !Routes.toPool(facts.route())
                && (request.unfinished() || (facts.caller().models().equals(ANY_MODEL) && !dependsOnModel(facts)));
    }

    private static boolean dependsOnModel(RequestFacts facts) {
        return facts.snapshot().rules().dependsOnModel()
                || facts.snapshot().config().prices() != null;
    }

    /** On all the fields of an upload, which is already on its way to the first verdict's target. */
    public Verdict decideWhole(Verdict first, LlmRequest whole) {
        RequestFacts facts = first.facts().withRequest(whole);
        String model = first.tags().model();
        return model == null
                ? decide(facts)
                : decide(facts, model, first.modelKnown(), Objects.requireNonNull(first.target()));
    }

    /** The same request under the rules of another model. */
    public Verdict decideFallback(Verdict first, Target fallback) {
        Verdict verdict =
                decide(first.facts(), Objects.requireNonNull(first.tags().model()), first.modelKnown(), fallback);
        // One that may not be used leaves the call its first target, to which a route may retry it.
        return verdict.target() == null
                ? first.refusedFor(Objects.requireNonNull(verdict.refusal()))
                : verdict.inSession(first.session());
    }

    /**
     * On a call that is known only from its record. It goes to no pool.
     *
     * @param model null, like {@code served}, unless it is an inference call
     * @param expected of an inference call, without a price
     * @param leftOut the rules that read what the record lacks
     */
    public Verdict decideRecorded(
            RequestFacts facts, @Nullable String model, @Nullable String served, Demand expected, Set<String> leftOut) {
        Function<Tags, List<Rule>> judged = tags -> leftOut.isEmpty()
                ? matching(facts, tags)
                : matching(facts, tags).stream()
                        .filter(rule -> !leftOut.contains(rule.name()))
                        .toList();
        LlmRequest request = facts.request();
        if (request == null || model == null || served == null) {
            return admit(new RequestTags(facts, null, null), false, null, Routes.demand(facts.route()), judged);
        }
        Refusal refusal = forbidden(facts.caller(), model, null, served);
        return refusal != null
                ? Verdict.refused(facts, model, true, refusal)
                : admit(
                        new RequestTags(facts, model, served),
                        true,
                        new Target(served, null),
                        expected.at(Pricing.of(facts, request.api(), served)),
                        judged);
    }

    /** The same verdict on a request that has grown, as one does by its history. */
    public Verdict enlarged(Verdict verdict, LlmRequest whole) {
        RequestFacts facts = verdict.facts().withRequest(whole);
        Target target = Objects.requireNonNull(verdict.target());
        return verdict.with(
                new RequestTags(facts, verdict.tags().model(), target.model()), demands.of(facts, whole, target));
    }

    private static Target direct(RequestFacts facts, String model, Pools pools) {
        Target target = Target.of(model, null, pools);
        if (target.unlisted()
                && (dependsOnModel(facts) || facts.caller().models().excludes())) {
            // Most servers answer to any name or spelling, so a new one would get round any of these.
            throw pools.notServed(model).toException();
        }
        return target;
    }

    /** A call that continues a stored response goes where that is kept, on whichever side of a split. */
    private Target following(
            RequestFacts facts, LlmRequest request, Target chosen, @Nullable AliasConfig alias, Pools pools) {
        ResponseId previous = separation.previous(facts, request);
        if (previous == null || previous.mark() == null) {
            return chosen;
        }
        List<String> models = new ArrayList<>(List.of(chosen.model()));
        if (alias != null) {
            models.addAll(alias.split().keySet());
            models.addAll(Stream.ofNullable(alias.fallback()).toList());
        }
        Target keeper = Target.at(previous.mark(), models, pools);
        if (keeper == null) {
            throw Refusal.of(
                            ErrorCode.NOT_FOUND,
                            "The previous response was not found: the server that kept it has gone, or does not have"
                                    + " this model. Send the whole conversation instead.")
                    .toException();
        }
        return keeper;
    }

    /** A session keeps to one side of a split. */
    private static long splitSeed(RequestFacts facts, String model) {
        long session = SessionIds.hash(new RequestTags(facts, model, model));
        return session != 0 ? session : ThreadLocalRandom.current().nextLong();
    }

    private Verdict decide(RequestFacts facts, String model, boolean modelKnown, Target target) {
        LlmRequest request = Objects.requireNonNull(facts.request());
        Refusal refusal = forbidden(facts.caller(), model, request.adapter(), target.model());
        refusal = refusal == null ? separation.refusal(facts, request, target.pool()) : refusal;
        return refusal != null
                ? Verdict.refused(facts, model, modelKnown, refusal)
                : admit(
                        new RequestTags(facts, model, target.model()),
                        modelKnown,
                        target,
                        demands.of(facts, request, target));
    }

    /** Null if the caller may use the model that it names, any adapter, and the model that is to serve. */
    public static @Nullable Refusal forbidden(Caller caller, String model, @Nullable String adapter, String served) {
        TextMatcher allowed = caller.models();
        String forbidden = !allowed.matches(model)
                ? model
                : adapter != null && !allowed.matches(adapter)
                        ? adapter
                        : allowed.matchesEither(model, served) ? null : served;
        return forbidden == null
                ? null
                : Refusal.of(
                        ErrorCode.ACCESS_DENIED,
                        "Tenant '" + caller.tenant() + "' may not use the model '" + forbidden + "'.");
    }

    private Verdict admit(RequestTags tags, boolean modelKnown, @Nullable Target target, Demand demand) {
        return admit(tags, modelKnown, target, demand, any -> matching(tags.facts(), any));
    }

    private Verdict admit(
            RequestTags tags,
            boolean modelKnown,
            @Nullable Target target,
            Demand demand,
            Function<Tags, List<Rule>> matching) {
        RequestFacts facts = tags.facts();
        List<Rule> rules = matching.apply(tags);
        Admissions admissions = Admissions.of(tags, rules, matching);
        Refusal refusal = routeRules.missing(facts);
        refusal = refusal == null ? Routes.detour(facts) : refusal;
        refusal = refusal == null ? admissions.refusal() : refusal;
        refusal = refusal == null ? Pricing.refusal(tags, demand, rules, false) : refusal;
        Refusal shadowRefusal = admissions.shadowRefusal();
        shadowRefusal = shadowRefusal == null ? Pricing.refusal(tags, demand, rules, true) : shadowRefusal;
        return new Verdict(tags, modelKnown, target, demand, rules, null, refusal, shadowRefusal);
    }

    /** The rules that a call with these tags would match on this request's route, in the file's order. */
    public List<Rule> matching(RequestFacts facts, Tags tags) {
        return routeRules.applying(facts, facts.snapshot().rules().matching(tags));
    }
}
