package io.olc.bench.simulation;

import io.olc.adaptive.BackendCache;
import io.olc.adaptive.BackendLoad;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What became of the calls of one or more runs. Rates count only calls that ended while calls were still arriving, so a
 * backlog earns nothing; shares count every call.
 *
 * @param loads the backends', sampled each second; none over sockets
 * @param caches the backends', at the end
 * @param seconds for how long calls arrived in each run
 */
public record RunOutcome(
        List<SimulatedCall> calls, List<BackendLoad> loads, List<BackendCache> caches, int seconds, int runs) {
    public RunOutcome of(Flow flow) {
        return of(call -> call.flow.tenant().equals(flow.tenant()));
    }

    public RunOutcome of(Predicate<SimulatedCall> which) {
        return new RunOutcome(calls.stream().filter(which).toList(), loads, caches, seconds, runs);
    }

    /** Tokens a second, in and out, of the calls that were in time. */
    public double goodput() {
        return rate(call -> call.inTime() ? call.tokens() : 0);
    }

    public double throughput() {
        return rate(SimulatedCall::tokens);
    }

    public double rate(ToDoubleFunction<SimulatedCall> amount) {
        return calls.stream().filter(this::counts).mapToDouble(amount).sum() / (seconds * runs);
    }

    public boolean counts(SimulatedCall call) {
        return call.served() && call.endedAt <= seconds * Timeline.SECOND;
    }

    /** How far two tenants' service is from the ratio of their weights. Service is that of the calls that started in the run. */
    public double shareErrorPercent(Flow first, Flow second) {
        ToDoubleFunction<Flow> perWeight = flow -> of(flow).calls.stream()
                        .filter(call -> call.served() && call.sentAt <= seconds * Timeline.SECOND)
                        .mapToDouble(call -> call.inputTokens + 2.0 * call.outputTokens)
                        .sum()
                / flow.weight();
        return 100 * Math.abs(perWeight.applyAsDouble(first) / perWeight.applyAsDouble(second) - 1);
    }

    /** The most calls that were at one endpoint at once.  */
    public int mostAtOnce() {
        var changes = new TreeMap<List<Long>, Integer>(
                Comparator.<List<Long>, Long>comparing(key -> key.get(0)).thenComparing(key -> key.get(1)));
        for (SimulatedCall call : calls) {
            if (call.endpoint >= 0) {
                long place = 1_000L * call.seed + call.endpoint;
                changes.merge(List.of(place, call.sentAt), 1, Integer::sum);
                changes.merge(
                        List.of(place, call.fate == SimulatedCall.Fate.UNFINISHED ? Long.MAX_VALUE : call.endedAt),
                        -1,
                        Integer::sum);
            }
        }
        int now = 0;
        int most = 0;
        for (int change : changes.values()) {
            now += change;
            most = Math.max(most, now);
        }
        return most;
    }

    public long count(Predicate<SimulatedCall> which) {
        return calls.stream().filter(which).count();
    }

    public double percent(Predicate<SimulatedCall> which) {
        return 100.0 * count(which) / calls.size();
    }

    /** Of the prompt tokens that the backends looked up. */
    public double hitPercent() {
        return 100
                * caches.stream().mapToDouble(BackendCache::hitTokens).sum()
                / caches.stream().mapToDouble(BackendCache::queriedTokens).sum();
    }

    public double meanSecondsToFirstToken() {
        return meanSeconds(call -> call.firstTokenAt - call.arrivedAt);
    }

    public double meanSecondsToEnd() {
        return meanSeconds(call -> call.endedAt - call.arrivedAt);
    }

    public String diagnostics() {
        return String.format(
                Locale.ROOT,
                "goodput %.0f of %.0f; refused %.1f%%, late %.1f%%, slow %.1f%%; first token %.2f s; %sserved by prompt quartile %s",
                goodput(),
                throughput(),
                percent(SimulatedCall::refused),
                percent(SimulatedCall::startedLate),
                percent(SimulatedCall::ranSlowly),
                meanSecondsToFirstToken(),
                loads.isEmpty() ? "" : insideView(),
                servedByQuartile());
    }

    private String insideView() {
        return String.format(
                Locale.ROOT,
                "queued %.2f s; running %.1f, waiting %.1f, KV %.2f; ",
                meanSeconds(call -> call.sentAt - call.arrivedAt),
                meanLoad(BackendLoad::running),
                meanLoad(BackendLoad::waiting),
                meanLoad(BackendLoad::kvUsage));
    }

    private double meanSeconds(ToDoubleFunction<SimulatedCall> nanos) {
        return calls.stream()
                        .filter(SimulatedCall::served)
                        .mapToDouble(nanos)
                        .average()
                        .orElse(Double.NaN)
                / Timeline.SECOND;
    }

    private double meanLoad(ToDoubleFunction<BackendLoad> signal) {
        return loads.stream().mapToDouble(signal).average().orElse(Double.NaN);
    }

    private String servedByQuartile() {
        List<SimulatedCall> sorted = calls.stream()
                .sorted(Comparator.comparingInt(call -> call.inputTokens))
                .toList();
        return IntStream.range(0, 4)
                .mapToObj(i -> sorted.subList(sorted.size() * i / 4, sorted.size() * (i + 1) / 4))
                .map(quartile -> Math.round(
                                new RunOutcome(quartile, loads, caches, seconds, runs).percent(SimulatedCall::served))
                        + "%")
                .collect(Collectors.joining(" "));
    }
}
