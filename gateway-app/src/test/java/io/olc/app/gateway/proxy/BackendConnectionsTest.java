package io.olc.app.gateway.proxy;

import static io.olc.app.rig.Request.chat;
import static io.olc.app.rig.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.olc.app.rig.BackendCall;
import io.olc.app.rig.RawClient;
import io.olc.app.rig.Rig;
import io.olc.app.rig.ScriptedBackend;
import io.olc.app.rig.Spending;
import io.olc.app.rig.TestGateway;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Connections that do not open, and ones that lie idle. Their timeouts run on real time. */
class BackendConnectionsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    private final ScriptedBackend backend = rig.backend().always(call -> call.complete(1, 1));

    private TestGateway gatewayAlsoFor(URI other) {
        return rig.gateway("pools: {main: {endpoints: ['%s', '%s'], models: [m]}}".formatted(other, backend.url()));
    }

    @Test
    void aRoutesConnectTimeoutAppliesToInference() {
        TestGateway gateway = rig.gateway("""
                pools: {main: {endpoints: ['%1$s'], models: [m], max-wait: {standard: 0s}}}
                routes:
                  - {id: patient, uri: '%1$s', predicates: [Path=/patient/**], metadata: {connect-timeout: 1m}}
                """.formatted(rig.silent()));
        RawClient patient = gateway.open(chat().to("/patient/v1/chat/completions"));
        gateway.awaitMetric("olc_open_calls", 1);

        assertThat(gateway.send(chat()).verdict()).isEqualTo("503 unavailable");
        patient.close();

        assertThat(gateway.charges()).containsExactly("503 failed 0+0", "499 cancelled 0+0");
    }

    @Test
    void aCallMovesOnFromAnEndpointThatHasGoneSilentAndEjectsIt() {
        TestGateway gateway = gatewayAlsoFor(rig.silent());

        eventually(() -> {
            gateway.send(chat());
            assertThat(gateway.metrics().sum("olc_endpoint_up")).isOne();
        });

        assertThat(gateway.charges()).hasSameSizeAs(backend.calls()).containsOnly("200 completed 1+1");
    }

    @Test
    void healthChecksEjectAnEndpointThatHasGoneSilent() {
        URI silent = rig.silent();
        TestGateway gateway = gatewayAlsoFor(silent);

        eventually(() -> {
            gateway.clock().advance(Duration.ofMillis(20));
            assertThat(gateway.metrics().sum("olc_endpoint_up")).isOne();
        });

        assertThat(gateway.metrics().sum("olc_endpoint_up", "endpoint=" + silent))
                .isZero();
    }

    @Test
    void theGatewayClosesAnIdleConnectionAndOpensAnother() {
        ScriptedBackend patient = rig.backend();
        TestGateway gateway = rig.gateway(Spending.file(patient.url()));
        RawClient client = gateway.open(chat());
        BackendCall first = patient.next();
        first.complete(1, 1);
        client.response();

        first.awaitClose();
        client.write(chat());
        patient.next().complete(2, 2);
        client.response();

        assertThat(gateway.charges()).containsExactly("200 completed 1+1", "200 completed 2+2");
    }
}
