package io.olc.app.cli;

import io.olc.app.server.RouteCheck;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import io.olc.config.source.KeysFile;
import io.olc.model.settings.GatewayConfig;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "check",
        description = "Validates a configuration file and prints every error. Reaches no server that the file names.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields
final class CheckCommand implements Runnable {
    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "FILE_OR_URL", description = "The configuration file.")
    private String file;

    @Option(
            names = "--no-secrets",
            description = "Pass over values that are encrypted or whose variable or file is missing, as in CI.")
    private boolean noSecrets;

    @Option(
            names = "--embedded",
            description = "The file is for an application that has olc-filters and its own routes.")
    private boolean embedded;

    @Override
    public void run() {
        ConfigReader reader =
                noSecrets ? ConfigReader.withoutSecrets(System.getenv()) : new ConfigReader(System.getenv());
        ConfigSource source = ConfigSource.at(file);
        GatewayConfig config = (embedded ? reader.embedded() : reader).read(source);
        KeysFile.check(config, noSecrets);
        if (!config.routes().isEmpty()) {
            RouteCheck.run(config);
        }
        spec.commandLine().getOut().println(source.name() + " is valid (hash " + config.hash() + ")");
    }
}
