package io.olc.bench.soak;

import io.olc.bench.report.Finding;
import io.olc.bench.rig.TokenTotals;
import io.olc.bench.soak.Faults.Fault;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * Pairs each call with its usage record: by request id, or by the call's mark if its client left before it saw an id.
 * A call that ends before its tags are read has neither, so those calls and records are paired by number alone.
 */
final class CallLog {
    private static final int EXAMPLES = 5;

    private final Collection<SoakCall> calls;
    private final Map<SoakCall, Logged> pairs = new LinkedHashMap<>();
    private final List<SoakCall> unrecorded = new ArrayList<>();
    private final List<Logged> surplus = new ArrayList<>();
    private long pairedByNumber;

    CallLog(Collection<SoakCall> calls, List<Logged> records) {
        this.calls = calls;
        var byId = new LinkedHashMap<String, Logged>();
        var idByMark = new HashMap<String, String>();
        for (Logged record : records) {
            if (byId.putIfAbsent(record.requestId(), record) != null) {
                surplus.add(record);
            }
            idByMark.put(record.mark(), record.requestId());
        }
        var nameless = new ArrayList<SoakCall>();
        for (SoakCall call : calls) {
            Logged record = byId.remove(call.requestId != null ? call.requestId : idByMark.get(call.mark));
            if (record != null) {
                pairs.put(call, record);
            } else if (call.kind != Kind.LEAVES_IN_REQUEST_HEAD) {
                (call.requestId == null && call.kind.leaves() ? nameless : unrecorded).add(call);
            }
        }
        for (Logged record : byId.values()) {
            if (record.mark().isEmpty() && record.cancelled() && !nameless.isEmpty()) {
                pairs.put(nameless.remove(nameless.size() - 1), record);
                pairedByNumber++;
            } else {
                surplus.add(record);
            }
        }
        unrecorded.addAll(nameless);
    }

    List<Finding> records() {
        return List.of(
                none(
                        "calls without a record, of %,d (%,d paired by number alone)"
                                .formatted(pairs.size() + unrecorded.size(), pairedByNumber),
                        unrecorded),
                none("records repeated, or without a call", surplus),
                none("records whose status or outcome is not what the client saw", where(CallLog::contradicts)),
                none(
                        "completed calls whose tokens are not the backend's, of %,d"
                                .formatted(count(CallLog::comparable)),
                        where((call, record) -> comparable(call, record)
                                && (record.estimated() || !record.tokens().equals(call.served())))));
    }

    private static boolean comparable(SoakCall call, Logged record) {
        return record.completed() && call.served() != null;
    }

    private static boolean contradicts(SoakCall call, Logged record) {
        return (call.status != 0 && call.status != record.status())
                || (!call.kind.leaves() && call.whole != record.completed());
    }

    Finding unexplained(Faults faults) {
        return none(
                "calls that went wrong with no fault to explain it",
                where((call, record) -> !call.kind.mayEnd(call, record) && !faults.excuse(call, record)));
    }

    /** How often each thing happened. A run in which one never did has proved nothing about it. */
    List<Finding> happenings(Faults faults) {
        var found = new ArrayList<Finding>();
        for (Kind kind : Kind.values()) {
            long sent = calls.stream().filter(call -> call.kind == kind).count();
            long happened = kind == Kind.LEAVES_IN_REQUEST_HEAD
                    ? sent
                    : count((call, record) -> call.kind == kind && kind.happened(call, record));
            found.add(some("%s, of %,d tried".formatted(kind.title(), sent), happened));
        }
        for (SoakApi api : SoakApi.values()) {
            found.add(some(
                    "completed in " + api.name().toLowerCase(Locale.ROOT).replace('_', ' '),
                    count((call, record) ->
                            call.api == api && call.whole && !record.tokens().equals(TokenTotals.NONE))));
        }
        Stream.of(Fault.values()).forEach(fault -> found.add(some(fault.title, faults.count(fault))));
        found.add(some(
                "calls completed around a reload",
                count((call, record) -> call.whole && faults.met(Fault.RELOAD, call))));
        found.add(some(
                "calls completed around a Redis restart",
                count((call, record) -> call.whole && faults.met(Fault.REDIS, call))));
        found.add(some(
                "streams broken off by a backend restart",
                count((call, record) -> call.status == 200 && record.failed() && faults.met(Fault.BACKEND, call))));
        return found;
    }

    private List<Map.Entry<SoakCall, Logged>> where(BiPredicate<SoakCall, Logged> test) {
        return pairs.entrySet().stream()
                .filter(pair -> test.test(pair.getKey(), pair.getValue()))
                .toList();
    }

    private long count(BiPredicate<SoakCall, Logged> test) {
        return where(test).size();
    }

    private static Finding some(String measure, long count) {
        return new Finding(measure, "%,d".formatted(count), "≥ 1", count >= 1);
    }

    /** Shows the first few offenders on standard error. */
    static Finding none(String measure, List<?> offenders) {
        offenders.stream().limit(EXAMPLES).forEach(each -> System.err.println(measure + ": " + each));
        return Finding.none(measure, offenders.size());
    }
}
