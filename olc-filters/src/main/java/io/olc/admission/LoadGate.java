package io.olc.admission;

import io.olc.adaptive.Signals;
import io.olc.model.Durations;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.Admission;
import io.olc.model.settings.PoolSignal;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Denies from when a signal passes a level until it is well below it again, so that it does not flutter there. */
public final class LoadGate implements Gate {
    private static final double REOPENS_AT = 0.8;

    /** Nobody knows when the load will fall; by then it has been read afresh. */
    private static final long RETRY_MILLIS = 2000;

    private final Admission.DenyWhen when;
    private final Signals signals;
    private final Refusal refusal;
    private boolean shut;

    /** @param before the rule's gate before a reload, if it had one */
    public LoadGate(
            String rule, Admission.DenyWhen when, @Nullable String message, Signals signals, @Nullable Gate before) {
        this.when = when;
        this.signals = signals;
        this.shut = before instanceof LoadGate old && old.when.equals(when) && old.decides();
        String text = "Rule '%s' denies this call while pool '%s' is busy: its %s went above %s. Retry in %s.%s"
                .formatted(
                        rule,
                        when.signal().pool(),
                        when.signal().kind().word() + " signal",
                        BigDecimal.valueOf(when.above()).stripTrailingZeros().toPlainString(),
                        Durations.spoken(RETRY_MILLIS),
                        message == null ? "" : " " + message);
        this.refusal = new Refusal(ErrorCode.OVERLOADED, text, rule, null, RETRY_MILLIS);
    }

    public PoolSignal signal() {
        return when.signal();
    }

    /** An unknown signal is above nothing, so it opens the gate. */
    @Override
    public synchronized boolean decides() {
        shut = signals.read(when.signal()) > (shut ? REOPENS_AT : 1) * when.above();
        return shut;
    }

    @Override
    public Refusal refusal() {
        return refusal;
    }
}
