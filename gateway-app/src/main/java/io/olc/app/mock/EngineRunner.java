package io.olc.app.mock;

import io.olc.app.mock.engine.Engine;
import io.olc.app.mock.engine.EngineSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** Steps an {@link Engine} in real time, on the server's one event loop. */
final class EngineRunner implements Generator {
    private final Engine engine;
    private final int kvTokens;
    private final ScheduledExecutorService loop;
    private boolean stepping;
    private long stepEnd;
    private volatile EngineLoad load;

    EngineRunner(EngineSettings settings, ScheduledExecutorService loop) {
        this.engine = new Engine(settings);
        this.kvTokens = settings.kvTokens();
        this.loop = loop;
        this.load = EngineLoad.of(engine);
    }

    /** As of the latest step's start, which is when vLLM updates its gauges too. Any thread may ask. */
    EngineLoad load() {
        return load;
    }

    void setSpeed(double speed) {
        Require.positive("speed", speed);
        loop.execute(() -> engine.setSpeed(speed));
    }

    @Override
    public Integer contextTokens() {
        return kvTokens;
    }

    @Override
    public Flux<MockToken> generate(Work work) {
        long longest = work.prompts().stream().mapToLong(Prompt::tokens).max().orElseThrow() + work.outputTokens();
        if (longest > kvTokens) {
            throw Rejection.badParameter(
                    work.outputTokens() > kvTokens ? "max_tokens" : "input_tokens",
                    "This model's maximum context length is %d tokens, and the call asks for %d."
                            .formatted(kvTokens, longest));
        }
        return Flux.create(sink -> {
            var call = new Call(sink);
            for (int choice = 0; choice < work.choices(); choice++) {
                call.submit(work, choice);
            }
            sink.onCancel(() -> call.sequences.forEach(engine::abort));
            if (!stepping) {
                stepEnd = System.nanoTime();
                step();
            }
        });
    }

    private void step() {
        stepping = !engine.idle();
        if (stepping) {
            // From the last step's planned end, so that the timer's lateness does not add up.
            stepEnd += engine.beginStep();
            loop.schedule(this::endStep, stepEnd - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
        load = EngineLoad.of(engine);
    }

    private void endStep() {
        engine.endStep();
        step();
    }

    /** The sequences of one call, a choice each. */
    private final class Call {
        private final FluxSink<MockToken> sink;
        private final List<Engine.Sequence> sequences = new ArrayList<>();
        private int finished;

        Call(FluxSink<MockToken> sink) {
            this.sink = sink;
        }

        void submit(Work work, int choice) {
            Prompt prompt = work.promptOf(choice);
            sequences.add(engine.submit(prompt.tokens(), work.outputTokens(), prompt.blocks(), new Engine.Listener() {
                @Override
                public void onLookup(int hitTokens) {
                    // A prompt's other choices find what its first has just read.
                    if (choice % work.n() == 0) {
                        prompt.foundInCache(hitTokens);
                    }
                }

                @Override
                public void onToken(int position) {
                    sink.next(new MockToken(choice, position));
                }

                @Override
                public void onFinish() {
                    if (++finished == sequences.size()) {
                        sink.complete();
                    }
                }
            }));
        }
    }
}
