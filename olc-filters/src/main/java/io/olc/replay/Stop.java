package io.olc.replay;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import org.jspecify.annotations.Nullable;

/** What a rule did to a call. */
record Stop(String rule, Effect effect) {
    /** Stands for the rule where the file lacks the caller's tenant, or does not give it the model. */
    static final String TENANTS = "(tenants)";

    enum Effect {
        REFUSED,
        CUT,
        SHADOW
    }

    static Stop of(Refusal refusal, Effect effect) {
        String section = refusal.code() == ErrorCode.ACCESS_DENIED ? TENANTS : "(routes)";
        return new Stop(refusal.rule() == null ? section : refusal.rule(), effect);
    }

    static @Nullable Stop inShadow(@Nullable Refusal refusal) {
        return refusal == null ? null : of(refusal, Effect.SHADOW);
    }

    static boolean harms(@Nullable Stop stop) {
        return stop != null && stop.effect != Effect.SHADOW;
    }
}
