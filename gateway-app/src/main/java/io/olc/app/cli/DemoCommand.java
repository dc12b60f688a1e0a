package io.olc.app.cli;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import io.olc.app.server.GatewayServer;
import io.olc.config.ConfigReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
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

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (Foreground foreground = new Foreground()) {
            Path scratch = foreground.scratchDirectory();
            MockServer backend =
                    foreground.keep(MockServer.start(MockSettings.defaults().withEngine(ENGINE)));
            Map<String, String> variables = new HashMap<>();
            listeners.addTo(variables);
            variables.put("UPSTREAM", backend.url().toString());
            variables.put("SCRATCH", scratch.toString());
            GatewayServer gateway = foreground.keep(
                    GatewayServer.start(new BuiltInFile("demo", "demo.yaml"), new ConfigReader(variables)));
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

            See what each team uses:
              curl -s %2$s/metrics | grep olc_tokens_total
              tail -f %3$s

            Ctrl-C stops it.
            """, gateway.url(), gateway.adminUrl(), scratch.resolve("usage.jsonl"));
            foreground.awaitStop();
        }
        return 0;
    }
}
