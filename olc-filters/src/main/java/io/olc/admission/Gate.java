package io.olc.admission;

import io.olc.adaptive.Signals;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.Admission;
import org.jspecify.annotations.Nullable;

/** One rule's say on the calls that it matches. */
public interface Gate {
    /** Whether it decides now; if not, the next rule is asked. */
    boolean decides();

    /** What it decides: a refusal, or null to allow. */
    @Nullable
    Refusal refusal();

    /** @param before the rule's gate before a reload, if it had one */
    static Gate of(String rule, Admission admission, @Nullable String message, Signals signals, @Nullable Gate before) {
        if (admission instanceof Admission.DenyWhen when) {
            return new LoadGate(rule, when, message, signals, before);
        }
        if (admission instanceof Admission.Allow) {
            return new Fixed(null);
        }
        String text = "Rule '" + rule + "' denies this call." + (message == null ? "" : " " + message);
        return new Fixed(new Refusal(ErrorCode.ACCESS_DENIED, text, rule, null, 0));
    }

    record Fixed(@Nullable Refusal refusal) implements Gate {
        @Override
        public boolean decides() {
            return true;
        }
    }
}
