package io.olc.model.settings;

import io.olc.model.Priority;
import java.time.Duration;
import java.util.Map;

/**
 * How much a pool sends to its endpoints at once, and how long the rest may wait.
 *
 * @param maxWait has every priority
 */
public record QueueConfig(Concurrency concurrency, Map<Priority, Duration> maxWait) {
    public static final Map<Priority, Duration> DEFAULT_MAX_WAIT = Map.of(
            Priority.INTERACTIVE, Duration.ofSeconds(2),
            Priority.STANDARD, Duration.ofSeconds(10),
            Priority.BATCH, Duration.ofMinutes(2));

    public static final QueueConfig DEFAULT = new QueueConfig(new Adaptive(), DEFAULT_MAX_WAIT);
    public static final QueueConfig UNLIMITED = new QueueConfig(new Unlimited(), DEFAULT_MAX_WAIT);

    public sealed interface Concurrency {}

    public record Adaptive() implements Concurrency {}

    /** For each endpoint and replica. */
    public record Fixed(int calls) implements Concurrency {}

    public record Unlimited() implements Concurrency {}
}
