package io.olc.usage;

import io.olc.limit.Demand;
import io.olc.model.Priority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a call was decided by, as far as its record does not say otherwise.
 *
 * @param config the hash of the file that was in force
 * @param route null for the default route, or none
 * @param rules the enforced rules that matched
 * @param expected null if the call could cost nothing, or got no estimate
 * @param decidedMs from arrival until the rules were asked
 * @param limitWaitMs from then until the limits answered; 0 if they did at once
 */
public record RecordedDecision(
        String config,
        @Nullable String route,
        String method,
        boolean stream,
        List<String> rules,
        List<String> shadowRules,
        Priority priority,
        @Nullable Expected expected,
        long decidedMs,
        long limitWaitMs) {

    public static final String USUAL_METHOD = "POST";

    /**
     * A {@link Demand} without its price.
     *
     * @param maxOutput 0 if the call stated no cap
     */
    public record Expected(long input, long output, long maxOutput, long choices, long choiceBound, long audioSeconds) {

        public static @Nullable Expected of(Demand demand) {
            long cap = demand.maxOutput() == Long.MAX_VALUE ? 0 : demand.maxOutput();
            return demand.inputTokens() == 0 && demand.audioSeconds() == 0
                    ? null
                    : new Expected(
                            demand.inputTokens(),
                            demand.outputStep(),
                            cap,
                            demand.choices(),
                            demand.choiceBound(),
                            demand.audioSeconds());
        }

        public Demand toDemand() {
            long most = output > 0 && maxOutput == 0 ? Long.MAX_VALUE : maxOutput;
            return new Demand(input, output, most, choices, choiceBound, input > 0, audioSeconds, null);
        }
    }
}
