package io.olc.app.cli;

import io.olc.app.server.GatewayServer;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "serve", description = "Runs the gateway. Usage records go to standard output, logs to standard error.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class ServeCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Option(
            names = "--config",
            paramLabel = "FILE_OR_URL",
            description = "The configuration file. Changes apply as it runs.")
    private @Nullable String file;

    @Option(names = "--upstream", paramLabel = "URL", description = "One backend to stand in front of, with no file.")
    private @Nullable String upstream;

    @Mixin
    private Listeners listeners;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if ((file == null) == (upstream == null)) {
            throw new ParameterException(spec.commandLine(), "Give either --config FILE or --upstream URL.");
        }
        if (file != null && listeners.given()) {
            throw new ParameterException(spec.commandLine(), "With --config, the file says where to listen.");
        }
        try (Foreground foreground = new Foreground()) {
            if (file != null) {
                foreground.keep(GatewayServer.start(ConfigSource.at(file), new ConfigReader(System.getenv())));
            } else if (upstream != null) {
                Map<String, String> variables = new HashMap<>();
                listeners.addTo(variables);
                variables.put("UPSTREAM", upstream);
                variables.put("SCRATCH", foreground.scratchDirectory().toString());
                foreground.keep(GatewayServer.start(
                        new BuiltInFile("arguments", "upstream.yaml"), new ConfigReader(variables)));
            }
            foreground.awaitStop();
        }
        return 0;
    }
}
