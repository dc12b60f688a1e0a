package io.olc.usage;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** How fast each model writes, to estimate what an unstreamed call had produced when it was cut short. */
public final class OutputRates {
    /** Assumed until a call to the model has completed. */
    private static final double FIRST_TOKENS_PER_SECOND = 20;

    /** About the last twenty calls count. */
    private static final double DECAY = 0.95;

    private static final class Recent {
        double tokens;
        double seconds;
    }

    private final Map<String, Recent> byModel = new ConcurrentHashMap<>();

    /** @param model a name from a bounded set */
    public void learn(String model, long tokensPerChoice, long nanos) {
        Recent recent = byModel.computeIfAbsent(model, absent -> new Recent());
        synchronized (recent) {
            recent.tokens = recent.tokens * DECAY + (double) tokensPerChoice;
            recent.seconds = recent.seconds * DECAY + (double) nanos / 1e9;
        }
    }

    public long tokensIn(String model, long nanos) {
        double perSecond = FIRST_TOKENS_PER_SECOND;
        Recent recent = byModel.get(model);
        if (recent != null) {
            synchronized (recent) {
                perSecond = recent.seconds > 0 ? recent.tokens / recent.seconds : perSecond;
            }
        }
        return (long) (perSecond * (double) nanos / 1e9);
    }
}
