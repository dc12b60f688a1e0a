package io.olc.app.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.Request;
import io.olc.app.rig.Rig;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A gateway without Redis is killed, and starts again on its state-dir. */
class CrashTest {
    @Test
    void quotasAndReservationsStayAndSlotsReturn() throws IOException {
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
            backend.hold(killed.open(Request.stream("'max_tokens':100").model("m")), "m");
            // Changes are saved in order, so the stream's reservation is on disk once a later call is.
            killed.send(Request.chat().model("marker"));
            Path second = killed.stateDir().resolve("limits.b");
            Rig.eventually(() ->
                    assertThat(second).content(StandardCharsets.ISO_8859_1).contains("marker"));

            try (GatewayProcess next = killed.killAndRestart()) {
                var answer = next.send(Request.chat("'max_tokens':1").model("m"));
                assertThat(answer.status()).isEqualTo(200);
                assertThat(answer.header("x-ratelimit-remaining-tokens"))
                        .isEqualTo(String.valueOf(1000 - 30 - 100 - 1));
            }
        }
    }
}
