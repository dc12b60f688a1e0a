package io.olc.bench.overload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.simulation.FixedCap;
import io.olc.bench.simulation.Flow;
import io.olc.bench.simulation.Front;
import io.olc.bench.simulation.Replica;
import io.olc.bench.simulation.RunOutcome;
import io.olc.bench.simulation.Setup;
import io.olc.bench.simulation.SimulatedCall;
import io.olc.bench.simulation.Simulation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Runs one setup behind each front, and keeps what it ran for the diagnostics. */
final class Trial implements Contest {
    private static final List<FixedCap> CAPS = IntStream.of(
                    2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256,
                    320, 384, 512)
            .boxed()
            .flatMap(calls -> IntStream.of(0, 500, 1_000, 2_000).mapToObj(wait -> new FixedCap(calls, wait)))
            .toList();

    final Setup setup;
    private final int seeds;
    private final Path cache;
    private final Map<String, RunOutcome> ran = new LinkedHashMap<>();

    /** @param cache a directory in which to remember which cap won a sweep */
    Trial(Setup setup, int seeds, Path cache) {
        this.setup = setup;
        this.seeds = seeds;
        this.cache = cache;
    }

    @Override
    public RunOutcome adaptive() {
        return run("adaptive", Replica.ADAPTIVE);
    }

    /** The first flow's calls, with the other flows' turned away before they reach the pool. */
    RunOutcome firstFlowAlone() {
        Flow first = setup.flows.get(0);
        return run("alone", simulation -> {
                    Consumer<SimulatedCall> gateway = Replica.ADAPTIVE.start(simulation);
                    return call -> {
                        if (call.flow.equals(first)) {
                            gateway.accept(call);
                        }
                    };
                })
                .of(first);
    }

    @Override
    public RunOutcome direct() {
        return run("direct", Front.DIRECT);
    }

    @Override
    public Best bestCap(ToDoubleFunction<RunOutcome> score) {
        FixedCap cap = winningCap(score);
        return new Best(cap.toString(), run(cap.toString(), cap));
    }

    /** The cap and queue that score highest on these very calls. */
    FixedCap winningCap(ToDoubleFunction<RunOutcome> score) {
        // Other traffic, another engine or another score changes these figures, and so starts a new sweep.
        RunOutcome sample = Simulation.run(setup, new FixedCap(32, 500), seeds);
        String fingerprint = CAPS + sample.diagnostics() + score.applyAsDouble(sample);
        Path file = cache.resolve(
                UUID.nameUUIDFromBytes(fingerprint.getBytes(UTF_8)).toString());
        try {
            if (!Files.exists(file)) {
                Files.createDirectories(cache);
                Files.writeString(file, Integer.toString(sweep(score)));
            }
            return CAPS.get(Integer.parseInt(Files.readString(file)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<String> diagnostics() {
        var lines = new ArrayList<String>();
        ran.forEach((front, outcome) -> {
            lines.add(front + ": " + outcome.diagnostics());
            if (setup.flows.size() > 1 && front.equals("adaptive")) {
                setup.flows.forEach(flow ->
                        lines.add("  " + flow.tenant() + ": " + outcome.of(flow).diagnostics()));
            }
        });
        return lines;
    }

    private int sweep(ToDoubleFunction<RunOutcome> score) {
        List<Double> scores = CAPS.parallelStream()
                .map(cap -> score.applyAsDouble(Simulation.run(setup, cap, seeds)))
                .toList();
        return scores.indexOf(Collections.max(scores));
    }

    private RunOutcome run(String name, Front front) {
        return ran.computeIfAbsent(name, unused -> Simulation.run(setup, front, seeds));
    }
}
