package io.olc.proxy;

import java.time.Duration;

/** How often a stream that awaits its first output gets a comment, in a pool with no {@code heartbeat} setting. */
public record DefaultHeartbeat(Duration interval) {
    /** Below the minute after which many load balancers close a silent connection. */
    public static final DefaultHeartbeat STANDARD = new DefaultHeartbeat(Duration.ofSeconds(45));
}
