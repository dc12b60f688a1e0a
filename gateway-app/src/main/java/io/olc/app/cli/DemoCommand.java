package io.olc.app.cli;

import io.olc.app.demo.AgentComparison;
import io.olc.app.demo.SampleTraffic;
import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.server.GatewayServer;
import io.olc.config.ConfigReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "demo",
        description = "Runs a gateway, a simulated backend and sample traffic, and prints calls to try.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class DemoCommand implements Callable<Integer> {
    /** Short steps keep tokens flowing while the flood's long prompts are read. */
    private static final EngineSettings ENGINE = new EngineSettings(512, 256, 400_000, 1);

    @Spec
    private CommandSpec spec;

    @Mixin
    private Listeners listeners;

    @Option(names = "--agents", description = "Shows coding agents with the gateway and without, side by side.")
    private boolean agents;

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (Foreground foreground = new Foreground()) {
            if (agents) {
                compareAgents(foreground);
            } else {
                showTeams(foreground);
            }
            foreground.awaitStop();
        }
        return 0;
    }

    private void showTeams(Foreground foreground) throws IOException {
        Path scratch = foreground.scratchDirectory();
        MockServer backend = foreground.keep(backend(ENGINE));
        GatewayServer gateway = foreground.keep(gateway("demo.yaml", backend, scratch));
        foreground.keep(new SampleTraffic(gateway.url()));
        spec.commandLine().getOut().printf("""

            The gateway is at %1$s, in front of a simulated model. Your key is sk-demo.

            Watch a batch flood being held back while chat stays fast:
              %2$s/

            Stream an answer. The fourth call in a minute gets a 429 that explains itself:
              curl -iN %1$s/v1/chat/completions -H 'Authorization: Bearer sk-demo' \\
                -d '{"model": "llama-3-8b", "stream": true, "messages": [{"role": "user", "content": "Hello"}]}'

            Or point an SDK at it:
              export OPENAI_BASE_URL=%1$s/v1 OPENAI_API_KEY=sk-demo

            Hold a session. The gateway keeps its history, and the sixth quick call shrinks x-olc-session-window:
              curl -i %1$s/v1/chat/completions -H 'Authorization: Bearer sk-agent' -H 'X-Session-Id: trip' \\
                -d '{"model": "llama-3-8b", "max_tokens": 8, "messages": [{"role": "user", "content": "Where next?"}]}'
              curl %1$s/olc/sessions/trip -H 'Authorization: Bearer sk-agent'

            Each team has a budget in dollars. See what is used and left at %2$s/#tenants-card.
            A team has its own page at %1$s/olc/ (try the key sk-chat), or can ask:
              curl -s %1$s/olc/limits -H 'Authorization: Bearer sk-chat'

            See what each team uses:
              curl -s %2$s/metrics | grep olc_tokens_total
              tail -f %3$s

            Ctrl-C stops it. Then `olc demo --agents` shows coding agents with the gateway and without.
            """, gateway.url(), gateway.adminUrl(), scratch.resolve("usage.jsonl"));
    }

    private void compareAgents(Foreground foreground) throws IOException {
        Path scratch = foreground.scratchDirectory();
        MockServer alone = foreground.keep(backend(AgentComparison.ENGINE));
        MockServer behindGateway = foreground.keep(backend(AgentComparison.ENGINE));
        GatewayServer gateway = foreground.keep(gateway("demo-agents.yaml", behindGateway, scratch));
        PrintWriter out = spec.commandLine().getOut();
        out.printf("""

            The same %d coding agents run on two equal backends: on one direct, on the other through the gateway.
            Their conversations need about twice a backend's cache. Direct, each evicts the next and is read again.
            The gateway lets them take turns, so they get more done, but one wait can be longer. Give it a minute.

            The agents and the backends are simulated and scaled down. These are not a GPU's figures.

            The status page is at %s/. Ctrl-C stops it.

            Turns are answers so far. Hits are the share of prompt tokens that the backend found in its cache.
            An agent is waiting until its answer's first token. The gain is the ratio of the turns.

            """, AgentComparison.PLAN.agents(), gateway.adminUrl());
        foreground.keep(new AgentComparison(alone, behindGateway, gateway.url(), out));
    }

    private static MockServer backend(EngineSettings engine) {
        return MockServer.start(MockSettings.defaults().withEngine(engine));
    }

    private GatewayServer gateway(String file, MockServer backend, Path scratch) {
        Map<String, String> variables = new HashMap<>();
        listeners.addTo(variables);
        variables.put("UPSTREAM", backend.url().toString());
        variables.put("SCRATCH", scratch.toString());
        return GatewayServer.start(new BuiltInFile("demo", file), new ConfigReader(variables));
    }
}
