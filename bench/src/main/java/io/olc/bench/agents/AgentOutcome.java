package io.olc.bench.agents;

import static java.util.Objects.requireNonNull;

import io.olc.bench.simulation.Agents;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Timeline;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Collectors;

/** What the agents of one or more runs got done. */
record AgentOutcome(RunOutcome run) {
    record Session(int seed, String tenant, int agent, int number) {
        static Session of(SimulatedCall call) {
            Agents.Turn turn = requireNonNull(call.turn);
            return new Session(call.seed, call.flow.tenant(), turn.agent(), turn.session());
        }
    }

    RunOutcome agents() {
        return run.of(call -> call.turn != null);
    }

    double turnsPerHour() {
        return 3_600 * agents().rate(call -> 1);
    }

    double outputPerSecond() {
        return agents().rate(call -> call.outputTokens);
    }

    /** It would fall if turns were gained by starving long conversations. */
    double meanPromptTokens() {
        return agents().rate(call -> call.inputTokens) / agents().rate(call -> 1);
    }

    long failedTasks() {
        return agents().count(call -> call.lost);
    }

    LongSummaryStatistics turnsByAgent() {
        return agents().calls().stream()
                .collect(Collectors.groupingBy(
                        call -> List.of(
                                call.seed, call.flow.tenant(), Session.of(call).agent()),
                        Collectors.summingLong(call -> run.counts(call) ? 1 : 0)))
                .values()
                .stream()
                .mapToLong(turns -> turns)
                .summaryStatistics();
    }

    /** @param quantile from 0 to 1 */
    double firstTokenSeconds(double quantile) {
        long[] waits = agents().calls().stream()
                .filter(SimulatedCall::served)
                .mapToLong(call -> call.firstTokenAt - call.arrivedAt)
                .sorted()
                .toArray();
        return (double) waits[(int) (quantile * (waits.length - 1))] / Timeline.SECOND;
    }

    /** How long each finished session took. */
    Map<Session, Double> sessionMinutes() {
        Map<Session, Long> began = new HashMap<>();
        Map<Session, Double> took = new HashMap<>();
        for (SimulatedCall call : agents().calls()) {
            long start = began.computeIfAbsent(Session.of(call), session -> call.arrivedAt);
            if (run.counts(call) && requireNonNull(call.turn).last()) {
                took.put(Session.of(call), (call.endedAt - start) / 60.0 / Timeline.SECOND);
            }
        }
        return took;
    }
}
