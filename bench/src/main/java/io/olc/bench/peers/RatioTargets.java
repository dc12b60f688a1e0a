package io.olc.bench.peers;

import io.olc.bench.report.Finding;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One part's targets, each a ratio of ours to a peer's. A target whose peer did not run is left out. */
final class RatioTargets {
    private final Function<Contender, Optional<Double>> figure;
    private final List<Finding> findings = new ArrayList<>();

    RatioTargets(Function<Contender, Optional<Double>> figure) {
        this.figure = figure;
    }

    RatioTargets atMost(double target, String measure, Predicate<Contender> among) {
        return judge(
                measure, among, Comparator.naturalOrder(), (name, ratio) -> Finding.atMost(name, ratio, target, "×"));
    }

    RatioTargets atLeast(double target, String measure, Predicate<Contender> among) {
        return judge(
                measure, among, Comparator.reverseOrder(), (name, ratio) -> Finding.atLeast(name, ratio, target, "×"));
    }

    List<Finding> findings() {
        return findings;
    }

    private RatioTargets judge(
            String measure,
            Predicate<Contender> among,
            Comparator<Double> bestFirst,
            BiFunction<String, Double, Finding> finding) {
        Stream.of(Contender.values())
                .filter(among)
                .flatMap(peer -> figure.apply(peer).map(theirs -> Map.entry(peer, theirs)).stream())
                .min(Map.Entry.comparingByValue(bestFirst))
                .flatMap(best -> figure.apply(Contender.OLC)
                        .map(ours ->
                                finding.apply(measure + " ÷ " + best.getKey().title + "'s", ours / best.getValue())))
                .ifPresent(findings::add);
        return this;
    }
}
