package io.olc.bench.fleet;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.olc.bench.report.Finding;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.simulation.Agents;
import io.olc.bench.trace.AgentSession;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/bench fleet}. */
@Command(name = "fleet", description = "Measures several replicas beside one gateway.")
public final class FleetCommand implements Callable<Integer> {
    @Option(
            names = "--sessions",
            paramLabel = "FILE",
            description = "The path of coding_agent_sessions.jsonl. Without it, the agents' rows are left out.")
    @Nullable
    Path trace;

    @Option(
            names = "--only",
            paramLabel = "TEXT",
            description = "Runs the scenarios whose names have this text. May be repeated.")
    List<String> only = new ArrayList<>();

    @Option(names = "--seeds", paramLabel = "N", description = "Takes this many runs together, in virtual time.")
    int seeds = 3;

    @Option(names = "--sockets", description = "Runs two real replicas and Redis, in place of eight in virtual time.")
    boolean sockets;

    @Option(names = "--redis-load", description = "Measures what the replicas' reports cost Redis, and nothing else.")
    boolean redisLoad;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seeds < 1) {
            throw new BenchFailure("--seeds must be at least 1.");
        }
        // Each stand-in would log its connection, and each call to a killed replica its failure.
        Stream.of("io.olc.redis", "reactor.netty.http.client")
                .forEach(name -> ((Logger) LoggerFactory.getLogger(name)).setLevel(Level.ERROR));
        if (redisLoad) {
            System.out.print(BoardLoad.measure());
        } else {
            System.out.print(Finding.report(sockets ? overSockets() : inVirtualTime()));
        }
        return 0;
    }

    private Map<String, List<Finding>> overSockets() throws IOException, InterruptedException {
        try (var fleet = new SocketFleet()) {
            var findings = new LinkedHashMap<>(new SocketLoads(fleet, this::chosen).run());
            findings.putAll(new SocketMishaps(fleet, this::chosen).run());
            return findings;
        }
    }

    private Map<String, List<Finding>> inVirtualTime() throws IOException {
        List<AgentSession> sessions = trace == null
                ? List.of()
                : AgentSession.read(trace).stream()
                        .map(session -> session.endedAt(Agents.CONTEXT_TOKENS).pausingAtMost(60))
                        .filter(session -> !session.turns().isEmpty())
                        .toList();
        var findings = new LinkedHashMap<String, List<Finding>>();
        for (boolean pinned : List.of(false, true)) {
            new FleetScenarios(sessions, pinned, seeds, 1).all().forEach((row, run) -> {
                String name = row + (pinned ? ", pinned" : ", spread");
                if (chosen(name) && !(sessions.isEmpty() && row.contains("agents"))) {
                    findings.put(name, run.get());
                }
            });
        }
        return findings;
    }

    private boolean chosen(String name) {
        return only.isEmpty() || only.stream().anyMatch(name::contains);
    }
}
