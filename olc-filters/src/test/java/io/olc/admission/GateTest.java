package io.olc.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.settings.Admission;
import org.junit.jupiter.api.Test;

class GateTest {
    @Test
    void onlyADenialRefusesAndItNamesItsRule() {
        assertThat(Gate.of("staff", new Admission.Allow(), "Hello.", signal -> 0, null)
                        .refusal())
                .isNull();
        assertThat(Gate.of("banned", new Admission.Deny(), "Ask us.", signal -> 0, null)
                        .refusal())
                .isEqualTo(new Refusal(
                        ErrorCode.ACCESS_DENIED, "Rule 'banned' denies this call. Ask us.", "banned", null, 0));
    }
}
