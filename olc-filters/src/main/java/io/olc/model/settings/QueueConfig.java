package io.olc.model.settings;

import io.olc.model.Priority;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How much a pool sends to its endpoints at once, and how long the rest may wait.
 *
 * @param maxWait only those that the file states
 * @param kvTokens the size of an endpoint's KV cache; null to read it from the backend
 */
public record QueueConfig(
        Concurrency concurrency,
        Map<Priority, Duration> maxWait,
        LatencyTargets targets,
        @Nullable Long kvTokens) {
    /** With no {@code max-wait}, how long a call may wait for its turn, or as one of a fixed crowd. */
    public static final Duration LONGEST_WAIT = Duration.ofMinutes(5);

    public static final QueueConfig DEFAULT = new QueueConfig(new Adaptive(), Map.of());
    public static final QueueConfig UNLIMITED = new QueueConfig(new Unlimited(), Map.of());

    public QueueConfig(Concurrency concurrency, Map<Priority, Duration> maxWait) {
        this(concurrency, maxWait, LatencyTargets.DEFAULT, null);
    }

    /** In shadow and off modes nothing is held back. */
    public Concurrency enforced(Mode mode) {
        return mode == Mode.ENFORCE ? concurrency : UNLIMITED.concurrency;
    }

    /** Whether calls take turns, and are taken back. */
    public boolean adapts(Mode mode) {
        return enforced(mode) instanceof Adaptive;
    }

    /** The stated wait, or the default for a call that has no reason to wait longer. */
    public Duration usualWait(Priority priority) {
        Duration stated = maxWait.get(priority);
        return stated != null
                ? stated
                : switch (priority) {
                    case INTERACTIVE -> Duration.ofSeconds(2);
                    case STANDARD -> Duration.ofSeconds(10);
                    case BATCH -> Duration.ofMinutes(2);
                };
    }

    public Duration longestWait(Priority priority) {
        return priority == Priority.INTERACTIVE || maxWait.containsKey(priority) ? usualWait(priority) : LONGEST_WAIT;
    }

    /** What "in time" means: the wait for the first token, and the mean gap between the others. */
    public record LatencyTargets(Duration firstToken, Duration tokenGap) {
        public static final LatencyTargets DEFAULT = new LatencyTargets(Duration.ofSeconds(3), Duration.ofMillis(200));
    }

    public sealed interface Concurrency {}

    public record Adaptive() implements Concurrency {}

    /** For each endpoint, across the replicas that share a Redis. */
    public record Fixed(int calls) implements Concurrency {}

    public record Unlimited() implements Concurrency {}
}
