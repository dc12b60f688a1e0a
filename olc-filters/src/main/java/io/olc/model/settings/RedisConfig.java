package io.olc.model.settings;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The Redis that replicas share their limits through.
 *
 * @param url a secret, because it may hold a password
 * @param timeout the longest that a call waits for Redis
 * @param replicas how many replicas to assume until Redis has been reached
 * @param ca PEM certificates to trust in place of the JVM's
 * @param prefix what every key starts with, before a colon
 */
public record RedisConfig(
        Secret url,
        Duration timeout,
        OnFailure onFailure,
        int replicas,
        @Nullable Path ca,
        String prefix) {
    public static final String DEFAULT_PREFIX = "olc";

    public RedisConfig(Secret url, Duration timeout, OnFailure onFailure, int replicas, @Nullable Path ca) {
        this(url, timeout, onFailure, replicas, ca, DEFAULT_PREFIX);
    }

    public RedisConfig withReplicas(int count) {
        return new RedisConfig(url, timeout, onFailure, count, ca, prefix);
    }

    /** What decides a call while Redis cannot. */
    public enum OnFailure {
        LOCAL,
        ALLOW,
        DENY
    }
}
