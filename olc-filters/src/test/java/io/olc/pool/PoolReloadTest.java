package io.olc.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ManualClock;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.BackendTls;
import io.olc.model.settings.Mode;
import io.olc.model.settings.PoolConfig;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import io.olc.pool.schedule.Job;
import io.olc.pool.schedule.Ticket;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** A file is written as its pools, each with the ports of its endpoints: "a=1,2 b=3". Port 1 is the one watched. */
class PoolReloadTest {
    private static final int CONCURRENCY = 2;

    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final Discovery discovery = new Discovery(name -> Mono.empty());
    private final Deque<Ticket> atFirstPort = new ArrayDeque<>();
    private final List<Pool> heldByCalls = new ArrayList<>();
    private Pools pools = Pools.NONE;
    private int waiting;

    private static PoolConfig pool(String text) {
        String[] nameAndPorts = text.split("=", -1);
        return new PoolConfig(
                nameAndPorts[0],
                Stream.of(nameAndPorts[1].split(",", -1))
                        .map(port -> URI.create("http://127.0.0.1:" + port))
                        .toList(),
                List.of(),
                null,
                PoolConfig.Timeouts.DEFAULT,
                true,
                new QueueConfig(new QueueConfig.Fixed(CONCURRENCY), Map.of()),
                null,
                BackendTls.DEFAULT,
                Set.of(),
                false);
    }

    private void loadAndCall(String file) {
        List<PoolConfig> configs =
                Stream.of(file.split(" ", -1)).map(PoolReloadTest::pool).toList();
        pools = pools.reconfigure(configs, Mode.ENFORCE, discovery, clock);
        for (Pool pool : pools.all()) {
            heldByCalls.add(pool);
            for (int i = 0; i < 3 * CONCURRENCY; i++) {
                call(pool);
            }
        }
    }

    private void call(Pool pool) {
        waiting++;
        Job job = new Job("t", 1, Priority.STANDARD, 10, true, 40, 0, false, () -> Affinity.NONE, false);
        pool.scheduler().submit(job, new Ticket.Listener<>() {
            @Override
            public void start(Ticket ticket, Endpoint endpoint) {
                waiting--;
                if (endpoint.uri().getPort() == 1) {
                    atFirstPort.add(ticket);
                }
            }

            @Override
            public void shed(Refusal refusal) {
                waiting--;
            }
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a=1 > a=1 > a=1",
                "a=1 > a=2 > a=1",
                "a=1,2 > a=2 > a=2,1",
                "a=1 > b=1 > c=1 > a=1",
                "a=1 > b=2 > a=1",
                "a=2 b=1 > a=1 b=2"
            })
    void noSeriesOfReloadsPutsMoreCallsAtAServer(String files) {
        for (String file : files.split(" > ", -1)) {
            loadAndCall(file);
            assertThat(atFirstPort).hasSize(CONCURRENCY);
        }
        atFirstPort.remove().end(true, Usage.NONE);
        pools.tick();
        assertThat(atFirstPort).hasSize(CONCURRENCY);
    }

    @Test
    void twoPoolsThatListOneServerHaveTheirOwnConcurrency() {
        loadAndCall("a=1");
        loadAndCall("b=1 a=1");
        assertThat(atFirstPort).hasSize(2 * CONCURRENCY);
    }

    @Test
    void callsInTheQueueOfARemovedPoolStillTimeOut() {
        loadAndCall("a=1");
        loadAndCall("b=1");
        clock.advance(Duration.ofHours(1));
        pools.tick();
        assertThat(waiting).isZero();
        assertThat(heldByCalls).allMatch(pool -> pool.inFlight() <= CONCURRENCY);
    }
}
