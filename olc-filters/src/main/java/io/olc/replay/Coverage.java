package io.olc.replay;

import io.olc.decision.Snapshot;
import io.olc.model.Tags;
import io.olc.model.settings.Admission;
import io.olc.model.settings.RuleConfig;
import io.olc.session.Sessions;
import io.olc.usage.UsageRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which rules of a draft the records can judge. That depends on the file under which each was written. */
final class Coverage {
    private static final int MAX_FILES = 1000;
    private static final Set<String> IN_EVERY_RECORD = Set.of(Tags.TENANT, Tags.KEY, Tags.MODEL, Tags.PATH);
    private static final Set<String> IN_DECISION = Set.of(Tags.METHOD, Tags.ROUTE, Tags.STREAM);

    /** The records of one file. */
    private static final class Era {
        final Set<String> tags = new HashSet<>(IN_EVERY_RECORD);

        @Nullable
        Map<String, String> reasons;

        long calls;
    }

    private final Snapshot draft;
    private final Map<String, Era> byHash = new HashMap<>();

    /** Those that name no file, or one too many. */
    private final Era unnamed = new Era();

    Coverage(Snapshot draft) {
        this.draft = draft;
        eraOf(draft.config().hash()).tags.addAll(draft.config().recordTags());
    }

    /** A tag counts as recorded under a file if any of its records has it. */
    void see(UsageRecord record) {
        Era era = eraOf(record);
        for (String tag : record.tags().keySet()) {
            if (Tags.BUILT_IN.contains(tag) || draft.config().tags().containsKey(tag)) {
                era.tags.add(tag);
            }
        }
    }

    /** Once all records have been seen, and once for each call. */
    Set<String> leftOutFor(UsageRecord record) {
        Era era = eraOf(record);
        era.calls++;
        if (era.reasons == null) {
            era.reasons = reasons(era.tags);
        }
        return era.reasons.keySet();
    }

    private Era eraOf(UsageRecord record) {
        return record.decision() == null ? unnamed : eraOf(record.decision().config());
    }

    private Era eraOf(String hash) {
        if (byHash.size() < MAX_FILES && !byHash.containsKey(hash)) {
            var era = new Era();
            era.tags.addAll(IN_DECISION);
            byHash.put(hash, era);
        }
        return byHash.getOrDefault(hash, unnamed);
    }

    private Map<String, String> reasons(Set<String> tags) {
        Map<String, String> reasons = new LinkedHashMap<>();
        String allow = null;
        for (RuleConfig rule : draft.config().rules()) {
            String reason = reason(rule, tags);
            if (reason == null && allow != null && rule.admission() instanceof Admission.Deny) {
                reason = "it denies what rule '" + allow + "' does not allow, and that is not judged";
            }
            if (reason != null) {
                reasons.put(rule.name(), reason);
                allow = rule.admission() instanceof Admission.Allow && !rule.shadow() ? rule.name() : allow;
            }
        }
        if (draft.sessions() != null) {
            reasons.put(Sessions.RULE, "records do not name a call's session");
        }
        return reasons;
    }

    private @Nullable String reason(RuleConfig rule, Set<String> tags) {
        if (rule.admission() instanceof Admission.DenyWhen
                || rule.overLimitAsBatch()
                || rule.limits().stream().anyMatch(limit -> limit.adaptive() != null)) {
            return "it follows a pool's load, which is not recorded";
        }
        if (draft.config().redis() != null && !rule.shared() && !rule.limits().isEmpty()) {
            return "each replica counts it apart, and records do not name the replica";
        }
        Set<String> lacking = new TreeSet<>(rule.match().keySet());
        lacking.addAll(rule.per());
        if (draft.rulesOfRoutes().contains(rule.name())) {
            lacking.add(Tags.ROUTE);
        }
        lacking.removeAll(tags);
        return lacking.isEmpty()
                ? null
                : "the records lack " + String.join(" and ", lacking)
                        + (IN_DECISION.containsAll(lacking)
                                ? ", which version 0.1.0 did not write"
                                : "; see record-tags");
    }

    List<ReplayReport.Unjudged> unjudged() {
        Map<String, ReplayReport.Unjudged> byRule = new TreeMap<>();
        Stream.concat(byHash.values().stream(), Stream.of(unnamed))
                .forEach(era -> Objects.requireNonNullElse(era.reasons, Map.<String, String>of())
                        .forEach((rule, reason) -> byRule.merge(
                                rule,
                                new ReplayReport.Unjudged(rule, reason, era.calls),
                                (one, other) ->
                                        new ReplayReport.Unjudged(rule, one.reason(), one.calls() + other.calls()))));
        return List.copyOf(byRule.values());
    }
}
