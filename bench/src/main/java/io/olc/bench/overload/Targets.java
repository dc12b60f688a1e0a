package io.olc.bench.overload;

import io.olc.bench.report.Finding;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Timeline;
import io.olc.model.Priority;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** What a scenario has to show. */
final class Targets {
    private Targets() {}

    static Function<Trial, List<Finding>> ofBestCap(double target) {
        return trial -> List.of(againstCap(trial, target));
    }

    static List<Finding> overload(Contest contest) {
        RunOutcome adaptive = contest.adaptive();
        return List.of(
                againstCap(contest, 1),
                Finding.ratio(
                        "goodput ÷ direct", adaptive.goodput(), contest.direct().goodput(), 10));
    }

    static List<Finding> chatBesideBatch(Contest contest) {
        RunOutcome adaptive = contest.adaptive();
        Contest.Best best = contest.bestCap(Targets::chatInTime);
        double inTime = chatInTime(adaptive);
        return List.of(
                Finding.atLeast("chat in time", inTime, 98, "%"),
                Finding.ratio("% of chat in time ÷ " + best.name(), inTime, chatInTime(best.outcome()), 2),
                Finding.ratio(
                        "throughput ÷ direct",
                        adaptive.throughput(),
                        contest.direct().throughput(),
                        0.9));
    }

    static double chatInTime(RunOutcome outcome) {
        return outcome.of(call -> call.flow.priority() == Priority.INTERACTIVE).percent(SimulatedCall::inTime);
    }

    /** The team within its limits is the first flow. */
    static List<Finding> unharmed(Trial trial) {
        RunOutcome alone = trial.firstFlowAlone();
        RunOutcome beside = trial.adaptive().of(trial.setup.flows.get(0));
        return List.of(
                Finding.atLeast(
                        "in time, of what was alone",
                        100.0 * beside.count(SimulatedCall::inTime) / alone.count(SimulatedCall::inTime),
                        99.5,
                        "%"),
                Finding.atMost(
                        "first token later by",
                        1000 * (beside.meanSecondsToFirstToken() - alone.meanSecondsToFirstToken()),
                        100,
                        " ms"),
                Finding.atMost(
                        "time of a call ÷ alone", beside.meanSecondsToEnd() / alone.meanSecondsToEnd(), 1.1, "×"),
                Finding.ratio("pool's throughput ÷ alone", trial.adaptive().throughput(), alone.throughput(), 1));
    }

    static List<Finding> chatOnly(Trial trial) {
        return List.of(
                Finding.atLeast("chat in time", chatInTime(trial.adaptive()), 98, "%"),
                noItemLost(trial).get(0));
    }

    static List<Finding> noItemLost(Trial trial) {
        return List.of(Finding.none("items lost", trial.adaptive().count(call -> call.lost)));
    }

    static List<Finding> shedQuickly(Trial trial) {
        double seconds = trial.adaptive().calls().stream()
                        .filter(SimulatedCall::refused)
                        .mapToDouble(call -> call.endedAt - call.arrivedAt)
                        .average()
                        .orElse(Double.NaN)
                / Timeline.SECOND;
        return List.of(Finding.atMost("mean wait for a refusal", seconds, 2, " s"));
    }

    static List<Finding> fewRefused(Trial trial) {
        return List.of(Finding.atMost("refused", trial.adaptive().percent(call -> !call.served()), 1, "%"));
    }

    static List<Finding> noneRefused(Trial trial) {
        String measure = "refused (direct has %d%% in time)"
                .formatted(Math.round(trial.direct().percent(SimulatedCall::inTime)));
        return List.of(Finding.none(measure, trial.adaptive().count(call -> !call.served())));
    }

    static List<Finding> weightedShares(Trial trial) {
        double error = trial.adaptive().shareErrorPercent(trial.setup.flows.get(0), trial.setup.flows.get(1));
        return List.of(Finding.atMost("error in the ratio of input + 2 × output tokens", error, 5, "%"));
    }

    /** The light tenant is the first flow. */
    static List<Finding> lightTenantServed(Trial trial) {
        double served = trial.adaptive().of(trial.setup.flows.get(0)).percent(SimulatedCall::served);
        return List.of(Finding.atLeast("light tenant's calls served", served, 99, "%"));
    }

    /** Refusing calls would also shorten the mean, so refusals are held to a target too. */
    static List<Finding> warmCaches(Trial trial) {
        double ours = 1000 * trial.adaptive().meanSecondsToFirstToken();
        double roundRobin = 1000 * trial.direct().meanSecondsToFirstToken();
        return List.of(
                Finding.ratio("mean ms to first token, round robin ÷ ours", roundRobin, ours, 2),
                fewRefused(trial).get(0));
    }

    static List<Finding> survivesKill(Trial trial, long returnsAt) {
        RunOutcome outcome = trial.adaptive();
        long broken = outcome.count(call -> call.fate == SimulatedCall.Fate.BROKEN);
        // Runs follow each other in the list, so an earlier arrival starts the next; the slowest return counts.
        var delays = new ArrayList<Double>();
        long previous = Long.MAX_VALUE;
        for (SimulatedCall call : outcome.calls()) {
            if (call.arrivedAt < previous) {
                delays.add(Double.POSITIVE_INFINITY);
            }
            previous = call.arrivedAt;
            if (call.endpoint == 0 && call.sentAt >= returnsAt) {
                int run = delays.size() - 1;
                delays.set(run, Math.min(delays.get(run), (double) (call.sentAt - returnsAt) / Timeline.SECOND));
            }
        }
        return List.of(
                Finding.none(
                        "failures beyond the " + broken + " calls it held",
                        outcome.count(call -> !call.served()) - broken),
                Finding.atMost("back in use after", Collections.max(delays), 10, " s"));
    }

    private static Finding againstCap(Contest contest, double target) {
        Contest.Best best = contest.bestCap(RunOutcome::goodput);
        return Finding.ratio(
                "goodput ÷ " + best.name(),
                contest.adaptive().goodput(),
                best.outcome().goodput(),
                target);
    }
}
