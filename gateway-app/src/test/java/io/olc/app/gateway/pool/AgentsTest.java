package io.olc.app.gateway.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.olc.app.demo.AgentCrowd;
import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.mock.engine.StepCosts;
import io.olc.app.rig.Rig;
import io.olc.app.rig.TestGateway;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AgentsTest {
    @RegisterExtension
    static final Rig rig = new Rig();

    /** It holds four of the eight conversations. */
    private static final MockSettings BACKEND = MockSettings.defaults()
            .withEngine(new EngineSettings(2_048, 256, 48_000, 1, new StepCosts(2_000_000, 20_000, 0, 0)));

    private static final AgentCrowd.Plan PLAN = new AgentCrowd.Plan(8, 1, 15, 10_000, 20, 4, Duration.ZERO);
    private static final Duration STEP = Duration.ofMillis(10);

    @Test
    void conversationsThatOutgrowTheCacheTakeTurnsInIt() {
        MockServer alone = rig.mock(BACKEND);
        MockServer behindGateway = rig.mock(BACKEND);
        TestGateway gateway =
                rig.gateway("pools: {main: {endpoints: ['%s'], models: [llama-3-8b]}}".formatted(behindGateway.url()));
        AgentCrowd direct = rig.closing(new AgentCrowd(alone.url(), PLAN));
        AgentCrowd proxied = rig.closing(new AgentCrowd(gateway.url(), PLAN));

        // The gateway learns the backend's pace, so its clock has to move while the backend works.
        await().pollInterval(STEP).atMost(Duration.ofMinutes(1)).until(() -> {
            gateway.clock().advance(STEP);
            return proxied.tally().turns() + proxied.tally().failures() == (long) PLAN.agents() * PLAN.turns();
        });

        assertThat(proxied.tally().failures()).isZero();
        assertThat(direct.tally().turns()).isGreaterThan(PLAN.agents());
        assertThat(alone.cacheLookups().hitRate()).isLessThan(0.3);
        assertThat(behindGateway.cacheLookups().hitRate()).isGreaterThan(0.6);
    }
}
