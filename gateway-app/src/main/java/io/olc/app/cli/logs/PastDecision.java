package io.olc.app.cli.logs;

import io.olc.app.cli.CommandException;
import io.olc.app.status.EndedCall;
import io.olc.model.Durations;
import io.olc.model.Tags;
import io.olc.usage.Outcome;
import io.olc.usage.RecordedDecision;
import io.olc.usage.log.LogLines;
import io.olc.usage.log.RecordReader;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What was decided on a call that has ended, as {@code /api/calls} gives it.
 *
 * @param replica null if it is from a log
 */
public record PastDecision(@Nullable String replica, EndedCall call) {

    /** The newest call with this id, since a caller may send the same one again. */
    public static PastDecision inLogs(List<Path> logs, String requestId) {
        List<EndedCall> newest = new ArrayList<>(1);
        var lines = new LogLines(RecordReader.whole(), (record, line, start) -> {
            if (requestId.equals(record.requestId()) || requestId.equals(record.callerRequestId())) {
                EndedCall call = EndedCall.of(record, null);
                if (call.hasId(requestId) && newest.stream().allMatch(found -> found.at() <= call.at())) {
                    newest.clear();
                    newest.add(call);
                }
            }
        });
        LogFiles.read(logs, lines);
        if (newest.isEmpty()) {
            throw new CommandException("No record has that id. Records: %d. Damaged records: %d."
                    .formatted(lines.records(), lines.damaged()));
        }
        return new PastDecision(null, newest.get(0));
    }

    /** By label, in the order in which they are shown. An empty one has nothing to say. */
    public Map<String, String> lines() {
        RecordedDecision decision = call.decision();
        Map<String, String> lines = new LinkedHashMap<>();
        boolean stopped = !call.code().isEmpty() && !call.shadow();
        boolean refused = call.outcome().equals(Outcome.REFUSED.word());
        lines.put(
                "Decision",
                refused
                        ? (call.status() + " " + (stopped ? refusal() : "from a filter of its route"))
                        : stopped ? "passed, and was ended with " + refusal() : "passed");
        lines.put("In shadow", call.shadow() ? refusal() : "");
        lines.put(
                "Call",
                call.requestId()
                        + (call.callerRequestId() == null ? "" : " (the caller's " + call.callerRequestId() + ")")
                        + ", at " + Instant.ofEpochMilli(call.at() - call.durationMillis())
                        + (replica == null ? "" : " on " + replica));
        lines.put("Tags", tags(decision));
        if (decision != null) {
            lines.put("File", "hash " + decision.config());
            String rules = Stream.concat(
                            decision.rules().stream(),
                            decision.shadowRules().stream().map(rule -> rule + " (shadow)"))
                    .collect(Collectors.joining(", "));
            lines.put("Rules", rules.isEmpty() ? "none" : rules);
            lines.put("Expected", expected(decision.expected()));
            lines.put(
                    "Limits",
                    decision.limitWaitMs() == 0 ? "" : "answered after " + Durations.format(decision.limitWaitMs()));
        }
        lines.put(
                "Pool",
                call.pool().isEmpty()
                        ? ""
                        : call.pool()
                                + (decision == null
                                        ? ""
                                        : ", at priority " + decision.priority().word()));
        lines.put("Waited", call.waited() == null ? "" : Durations.format(call.queueMillis()) + ", " + call.waited());
        lines.put(
                "Result",
                refused
                        ? ""
                        : "%s with %d after %s, charged %d of input and %d of output"
                                .formatted(
                                        call.outcome(),
                                        call.status(),
                                        Durations.format(call.durationMillis()),
                                        call.inputTokens(),
                                        call.outputTokens()));
        lines.put(
                "Note",
                decision != null
                        ? ""
                        : "Version 0.1.0 wrote this record. It does not tell the file, the rules that matched, the priority, what was reserved or a refusal's words.");
        lines.values().removeIf(String::isEmpty);
        return lines;
    }

    private String refusal() {
        boolean unnamed = !call.rule().isEmpty()
                && !call.message().startsWith("Rule '")
                && !call.message().startsWith("Pool '");
        return (call.code() + (unnamed ? ", by '" + call.rule() + "'" : "") + ". " + call.message()).strip();
    }

    private String tags(@Nullable RecordedDecision decision) {
        Map<String, String> tags = new LinkedHashMap<>();
        tags.put(Tags.TENANT, call.tenant());
        tags.put(Tags.KEY, call.keyId());
        tags.put(
                Tags.MODEL,
                call.servedModel().isEmpty() || call.servedModel().equals(call.model())
                        ? call.model()
                        : call.servedModel() + " (called as " + call.model() + ")");
        tags.put(Tags.PATH, call.path());
        if (decision != null) {
            tags.put(Tags.METHOD, decision.method());
            tags.put(Tags.ROUTE, Objects.requireNonNullElse(decision.route(), ""));
            tags.put(Tags.STREAM, String.valueOf(decision.stream()));
        }
        call.tags().forEach(tags::putIfAbsent);
        return tags.entrySet().stream()
                .filter(tag -> !tag.getValue().isEmpty())
                .map(tag -> tag.getKey() + "=" + tag.getValue())
                .collect(Collectors.joining(", "));
    }

    private static String expected(RecordedDecision.@Nullable Expected expected) {
        if (expected == null) {
            return "";
        }
        return expected.audioSeconds() > 0
                ? expected.audioSeconds() + " s of audio"
                : expected.input() + " of input and " + expected.output() + " of output"
                        + (expected.maxOutput() == 0 ? "" : ", capped at " + expected.maxOutput());
    }
}
