package io.olc.bench.simulation;

import io.olc.app.mock.engine.Engine;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.bench.trace.Arrival;
import io.olc.bench.trace.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/** The lengths that calls are drawn from. */
public final class CallMix {
    private static final int MADE_UP_CALLS = 3_000;

    private final Supplier<List<Arrival>> calls;
    private final Map<EngineSettings, Double> capacities = new HashMap<>();

    public CallMix(Supplier<List<Arrival>> calls) {
        this.calls = SingletonSupplier.of(calls)::obtain;
    }

    public static CallMix of(Path trace) {
        return new CallMix(() -> {
            try {
                return Trace.read(trace);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** Log-normal lengths around these medians, cut off at three standard deviations. With no spread, all are equal. */
    public static CallMix madeUp(int inputTokens, int outputTokens, double spread) {
        var random = new Random(0);
        return new CallMix(() -> Stream.generate(() -> new Arrival(
                        Duration.ZERO, vary(inputTokens, spread, random), vary(outputTokens, spread, random)))
                .limit(MADE_UP_CALLS)
                .toList());
    }

    public List<Arrival> calls() {
        return calls.get();
    }

    /** Calls a second that one such engine finishes when it always has more waiting, and no prefix cache. */
    public synchronized double capacity(EngineSettings settings) {
        return capacities.computeIfAbsent(settings, this::measureCapacity);
    }

    private double measureCapacity(EngineSettings settings) {
        var engine = new Engine(settings);
        var unheard = new Engine.Listener() {
            @Override
            public void onToken(int position) {}

            @Override
            public void onFinish() {}
        };
        var shuffled = new ArrayList<>(calls());
        Collections.shuffle(shuffled, new Random(0));
        shuffled.forEach(call -> engine.submit(call.inputTokens(), call.outputTokens(), unheard));
        double nanos = 0;
        while (!engine.idle()) {
            nanos += (double) engine.beginStep();
            engine.endStep();
        }
        return shuffled.size() / (nanos / Timeline.SECOND);
    }

    private static int vary(int median, double spread, Random random) {
        return (int) Math.ceil(median * Math.exp(spread * Math.max(-3, Math.min(3, random.nextGaussian()))));
    }
}
