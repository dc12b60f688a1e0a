package io.olc.app.cli;

import io.olc.app.server.RouteCheck;
import io.olc.config.ConfigReader;
import io.olc.config.FileSource;
import io.olc.model.GatewayConfig;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "check", description = "Validates a configuration file and prints every error. Reaches no server.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class CheckCommand implements Runnable {
    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "FILE", description = "The configuration file.")
    private Path file;

    @Option(names = "--no-secrets", description = "Pass over values whose variable or file is missing, as in CI.")
    private boolean noSecrets;

    @Override
    public void run() {
        ConfigReader reader =
                noSecrets ? ConfigReader.withoutSecrets(System.getenv()) : new ConfigReader(System.getenv());
        GatewayConfig config = reader.read(new FileSource(file));
        if (!config.routes().isEmpty()) {
            RouteCheck.run(config);
        }
        spec.commandLine().getOut().println(file + " is valid (hash " + config.hash() + ")");
    }
}
