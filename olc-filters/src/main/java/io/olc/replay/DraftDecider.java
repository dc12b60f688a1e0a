package io.olc.replay;

import static java.util.Objects.requireNonNull;

import io.olc.decision.Decider;
import io.olc.decision.Demands;
import io.olc.decision.RequestFacts;
import io.olc.decision.RouteRules;
import io.olc.decision.Routes;
import io.olc.decision.Snapshot;
import io.olc.decision.TenantSeparation;
import io.olc.decision.Verdict;
import io.olc.filter.DefaultRoute;
import io.olc.filter.SampleReader;
import io.olc.limit.Demand;
import io.olc.llm.Api;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.Tags;
import io.olc.model.Usage;
import io.olc.model.settings.AliasConfig;
import io.olc.pool.Aliases;
import io.olc.tenant.Caller;
import io.olc.tenant.FleetSecret;
import io.olc.tenant.TenantTable;
import io.olc.usage.RecordedDecision;
import io.olc.usage.UsageRecord;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.cloud.gateway.route.Route;

/** Gathers the facts of a past call, as the filters would under the draft, and has the {@link Decider} decide. */
final class DraftDecider {

    private static final Refusal NO_TENANT = Refusal.of(ErrorCode.ACCESS_DENIED, "The draft does not have the tenant.");

    private record Shape(Api api, boolean stream) {}

    private final Snapshot draft;
    private final Decider decider =
            new Decider(new Demands(), new TenantSeparation(new FleetSecret(Clock.SYSTEM)), new RouteRules());
    private final Map<String, Route> routes = new HashMap<>();
    private final Set<String> unusedRoutes = new TreeSet<>();
    private final Map<Shape, LlmRequest> standIns = new HashMap<>();
    private final TenantTable tenants;

    DraftDecider(Snapshot draft) {
        this.draft = draft;
        this.tenants = new TenantTable(draft.config().tenants());
        draft.routes().forEach(route -> routes.put(route.getId(), route));
        draft.config().routes().forEach(route -> unusedRoutes.add(route.id()));
    }

    Verdict decide(PastCall call, CallWork work, Set<String> leftOut) {
        UsageRecord record = call.record();
        RequestFacts facts = RequestFacts.of(draft, record.startMillis(), new RecordedHead(record))
                .withRoute(route(record));
        String tenant = requireNonNull(record.tenant());
        Caller caller = draft.config().open() ? Caller.ANONYMOUS : tenants.caller(tenant, record.keyId(), Map.of());
        if (caller == null) {
            return Verdict.undecided(facts, NO_TENANT);
        }
        Api api = call.api();
        String model = record.model();
        if (api == null || model == null) {
            return decider.decideRecorded(facts.withCaller(caller), null, null, Demand.NO_TOKENS, leftOut);
        }
        LlmRequest request = standIns.computeIfAbsent(
                new Shape(api, call.wasStream()), shape -> SampleReader.standIn(shape.api, shape.stream));
        String served = Routes.toPool(facts.route()) ? served(model, record) : model;
        return decider.decideRecorded(
                facts.withCaller(caller).withRequest(request),
                model,
                served,
                demand(record, api, work.usage()),
                leftOut);
    }

    /** The one that it had, since a predicate can read anything of a request. */
    private Route route(UsageRecord record) {
        String id = record.decision() == null
                ? record.tags().get(Tags.ROUTE)
                : record.decision().route();
        if (id == null) {
            return DefaultRoute.ROUTE;
        }
        unusedRoutes.remove(id);
        return routes.getOrDefault(id, DefaultRoute.ROUTE);
    }

    /** The draft's routes that no call so far had. */
    Set<String> unusedRoutes() {
        return unusedRoutes;
    }

    /** The model that served it then, if the draft's alias can still lead there. */
    private String served(String model, UsageRecord record) {
        AliasConfig alias = draft.aliases().find(model, draft.pools());
        String then = record.servedModel();
        if (alias == null) {
            return model;
        }
        // Offline, a pool knows no model that it learns, and those come before a glob.
        boolean passedGlob =
                model.equals(then) && record.modelKnown() && !alias.name().equals(model);
        return then != null && (passedGlob || alias.split().getOrDefault(then, 0L) > 0 || then.equals(alias.fallback()))
                ? then
                : Aliases.draw(alias, record.requestId().hashCode());
    }

    /** Where the record has no estimate, the call is expected to use what it did. */
    private static Demand demand(UsageRecord record, Api api, Usage usage) {
        RecordedDecision.Expected expected =
                record.decision() == null ? null : record.decision().expected();
        if (expected != null) {
            return expected.toDemand();
        }
        long input = api.costsTokens() ? Math.max(1, usage.inputTokens()) : 0;
        long output = api.generates() ? Math.max(1, usage.outputTokens()) : 0;
        return new RecordedDecision.Expected(input, output, 0, 1, 0, usage.audioSeconds()).toDemand();
    }
}
