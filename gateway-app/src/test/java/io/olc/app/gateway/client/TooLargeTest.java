package io.olc.app.gateway.client;

import static io.olc.app.rig.Request.chat;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Response;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TooLargeTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            rules: [{name: r, limits: {tokens: 5, every: 1m}}]        | raise that limit's 'burst'
            rules: [{name: r, limits: {input-tokens: 5, reset: day}}] | raise that limit's 'input-tokens'
            sessions: {tokens: 5}                                     | raise 'tokens' under 'sessions'
            max-body: 10B                                             | 'max-body'
            """)
    void theRefusalNamesWhatToRaise(String setting, String advice) {
        String pool = "pools: {main: {endpoints: ['%s'], models: [m]}}\n"
                .formatted(rig.backend().url());

        Response refused = rig.gateway(pool + setting).send(chat().header("X-Session-Id", "s"));

        assertThat(refused.status()).isEqualTo(413);
        assertThat(refused.json().at("/error/message").asString()).contains(advice);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rules: [{name: r, limits: {tokens: 5, every: 1m}}] | 400 | invalid_request_error
            max-body: 10B                                      | 413 | request_too_large
            """)
    void onAnthropicsApiOnlyBytesGet413(String setting, int status, String type) {
        TestGateway gateway = rig.gateway("pools: {main: {endpoints: ['%s'], models: [m]}}\n"
                        .formatted(rig.backend().url())
                + setting);

        Response refused = gateway.send(chat("'max_tokens':1").to("/v1/messages"));

        assertThat(refused.verdict()).isEqualTo(status + " request_too_large");
        assertThat(refused.json().at("/error/type").asString()).isEqualTo(type);
        assertThat(gateway.charges()).containsExactly(status + " refused 0+0");
    }
}
