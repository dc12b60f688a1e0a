package io.olc.usage;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** How fast each model writes, for backends whose metrics do not say. Thread-safe. */
public final class OutputSpeeds {
    /** Assumed until a call to the model has completed. */
    private static final double FIRST_TOKENS_PER_SECOND = 20;

    /** In a shorter answer, the time goes on other things. */
    private static final long MIN_SAMPLE_TOKENS = 16;

    private static final double LEARNING_RATE = 0.1;
    private static final int MAX_TENANTS = 16;

    /** By model, the speeds that the latest tenants have seen. */
    private final Map<String, Map<String, Double>> speeds = new ConcurrentHashMap<>();

    /**
     * @param model a name from a bounded set
     * @param nanos the time that went on writing, and not on the queue, the prompt or the client
     */
    public void learn(String model, String tenant, long tokens, long nanos) {
        if (tokens < MIN_SAMPLE_TOKENS || nanos <= 0) {
            return;
        }
        Map<String, Double> byTenant =
                speeds.computeIfAbsent(model, absent -> new LinkedHashMap<>(MAX_TENANTS, 1, true));
        synchronized (byTenant) {
            byTenant.merge(
                    tenant, (double) tokens * 1e9 / (double) nanos, (old, seen) -> old + LEARNING_RATE * (seen - old));
            if (byTenant.size() > MAX_TENANTS) {
                byTenant.remove(byTenant.keySet().iterator().next());
            }
        }
    }

    /** By the median tenant, so that no one of them moves it. Of two the faster counts: a caller can only slow a call. */
    public long tokensIn(String model, long nanos) {
        Map<String, Double> byTenant = speeds.getOrDefault(model, new HashMap<>());
        List<Double> sorted;
        synchronized (byTenant) {
            sorted = byTenant.values().stream().sorted().toList();
        }
        return (long)
                ((sorted.isEmpty() ? FIRST_TOKENS_PER_SECOND : sorted.get(sorted.size() / 2)) * (double) nanos / 1e9);
    }
}
