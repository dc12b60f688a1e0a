package io.olc.pool.schedule;

import io.olc.model.ManualClock;
import io.olc.model.Priority;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import io.olc.model.settings.Mode;
import io.olc.model.settings.QueueConfig;
import io.olc.pool.cache.Affinity;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A scheduler under a manual clock, and a record of what it decided. */
final class TestPool {
    final ManualClock clock = new ManualClock(Instant.EPOCH);
    final PoolScheduler<String> scheduler = new PoolScheduler<>(clock);
    final List<Call> started = new ArrayList<>();
    final List<Call> shed = new ArrayList<>();

    final class Call implements Ticket.Listener<String> {
        final Job job;
        Ticket ticket;
        String endpoint;
        long startedAt;
        Refusal refusal;

        Call(Job job) {
            this.job = job;
        }

        @Override
        public void start(Ticket ticket, String endpoint) {
            this.endpoint = endpoint;
            startedAt = clock.nanos();
            started.add(this);
        }

        @Override
        public void shed(Refusal refusal) {
            this.refusal = refusal;
            shed.add(this);
        }

        void finish(long outputTokens) {
            ticket.end(true, new Usage(job.inputTokens(), 0, outputTokens, false));
        }
    }

    TestPool(QueueConfig config, String... endpoints) {
        scheduler.configure(config, Mode.ENFORCE);
        scheduler.setEndpoints(List.of(endpoints));
    }

    static QueueConfig fixed(int calls) {
        return new QueueConfig(new QueueConfig.Fixed(calls), Map.of());
    }

    static Job job(String tenant, double weight, Priority priority) {
        return new Job(tenant, weight, priority, 1_000, true, 4_000, 0, true, () -> Affinity.NONE, false);
    }

    static Job job(boolean stream, long bodyBytes, Affinity affinity) {
        return new Job("t", 1, Priority.STANDARD, 1_000, stream, bodyBytes, 0, true, () -> affinity, false);
    }

    Call submit() {
        return submit(Priority.STANDARD);
    }

    Call submit(Priority priority) {
        return submit(job("t", 1, priority));
    }

    Call submit(Job job) {
        var call = new Call(job);
        call.ticket = scheduler.submit(job, call);
        return call;
    }

    Call last() {
        return started.get(started.size() - 1);
    }

    void pass(long millis) {
        for (long passed = 0; passed < millis; passed += PoolScheduler.TICK.toMillis()) {
            clock.advance(PoolScheduler.TICK);
            scheduler.tick();
        }
    }

    long millisSince(long nanos) {
        return Duration.ofNanos(clock.nanos() - nanos).toMillis();
    }
}
