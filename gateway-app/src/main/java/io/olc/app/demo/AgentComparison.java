package io.olc.app.demo;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import java.io.PrintWriter;
import java.net.URI;
import java.time.Duration;
import java.util.Locale;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** The same agents on two equal backends, direct and through a gateway, and a running table of how they fare. */
public final class AgentComparison implements AutoCloseable {
    /** A small cache on a fast server, so that a minute shows the difference. */
    public static final EngineSettings ENGINE =
            new EngineSettings(2_048, 256, 160_000, 1, new StepCosts(8_000_000, 30_000, 50_000, 15));

    /** Their conversations need about twice the cache. */
    public static final AgentCrowd.Plan PLAN =
            new AgentCrowd.Plan(24, Integer.MAX_VALUE, 16, 10_000, 300, 80, Duration.ofMillis(400));

    private static final Duration ROW_EVERY = Duration.ofSeconds(5);
    private static final String HEADING = """
                    ------------- direct -------------    ------ through the gateway -------
              time  turns  hits  waiting  longest wait    turns  hits  waiting  longest wait    gain
            """;

    private record Side(AgentCrowd crowd, MockServer backend) {
        String cells() {
            AgentTally tally = crowd.tally();
            return String.format(
                    Locale.ROOT,
                    "%5d  %3.0f%%  %7d  %10d s",
                    tally.turns(),
                    100 * backend.cacheLookups().hitRate(),
                    tally.waiting(),
                    tally.longestWait().toSeconds());
        }
    }

    private final Side direct;
    private final Side proxied;
    private final Disposable rows;

    public AgentComparison(MockServer alone, MockServer behindGateway, URI gateway, PrintWriter out) {
        direct = new Side(new AgentCrowd(alone.url(), PLAN), alone);
        proxied = new Side(new AgentCrowd(gateway, PLAN), behindGateway);
        HEADING.lines().forEach(out::println);
        // Printing blocks while a terminal is paused.
        rows = Flux.interval(ROW_EVERY)
                .onBackpressureDrop()
                .publishOn(Schedulers.boundedElastic(), 1)
                .subscribe(tick -> out.println(row(ROW_EVERY.multipliedBy(tick + 1))));
    }

    private String row(Duration elapsed) {
        AgentTally without = direct.crowd().tally();
        AgentTally with = proxied.crowd().tally();
        String row = String.format(
                Locale.ROOT,
                "%4d s  %s    %s  %5.1fx",
                elapsed.toSeconds(),
                direct.cells(),
                proxied.cells(),
                (double) Math.max(1, with.turns()) / Math.max(1, without.turns()));
        return without.failures() + with.failures() == 0
                ? row
                : row + "  failed: " + without.failures() + " and " + with.failures();
    }

    @Override
    public void close() {
        rows.dispose();
        direct.crowd().close();
        proxied.crowd().close();
    }
}
