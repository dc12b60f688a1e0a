package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A gateway without Redis is killed, and starts again on its state-dir. */
class CrashTest {
    @Test
    void whatWasUsedStaysOnQuotaAndBillAndTheRestReturns() throws IOException {
        try (CountingBackend backend = new CountingBackend();
                GatewayProcess killed = GatewayProcess.start("""
                        pools: {main: {endpoints: ['%s']}}
                        rules:
                          - {name: plan, match: {model: m}, limits: [{output-tokens: 1000, reset: never}, {concurrency: 1}]}
                          - {name: marker, match: {model: marker}, limits: [{requests: 1, reset: never}]}
                        """.formatted(backend.url()))) {
            assertThat(killed.send(Request.chat("'seed':30").model("m")).status())
                    .isEqualTo(200);
            killed.awaitMetric("olc_open_calls", 0);
            // After an answer of 30 tokens, a stream reserves 53 and tops up when it has used them.
            backend.hold(killed.open(Request.stream().model("m")), "m").writeUpTo(53);
            // Changes are saved in order, so the stream's progress is on disk once a later call is.
            killed.send(Request.chat().model("marker"));
            for (String file : List.of("limits.b", "usage.b")) {
                Path second = killed.stateDir().resolve(file);
                Rig.eventually(() ->
                        assertThat(second).content(StandardCharsets.ISO_8859_1).contains("marker"));
            }

            try (GatewayProcess next = killed.killAndRestart()) {
                var answer = next.send(Request.chat("'max_tokens':1").model("m"));
                assertThat(answer.status()).isEqualTo(200);
                assertThat(answer.header("x-ratelimit-remaining-tokens")).isEqualTo(String.valueOf(1000 - 30 - 53 - 1));
                assertThat(Fleet.outputTokens(next.admin(Fleet.USAGE), "m")).isEqualTo(30 + 53);
            }
        }
    }
}
