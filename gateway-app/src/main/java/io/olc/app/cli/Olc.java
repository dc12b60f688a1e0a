package io.olc.app.cli;

import io.olc.app.admin.AdminException;
import io.olc.app.cli.logs.ReplayLogCommand;
import io.olc.config.ConfigException;
import java.io.PrintWriter;
import org.springframework.core.NestedExceptionUtils;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;
import reactor.netty.ChannelBindException;

/** The entry point. */
@Command(
        name = "olc",
        description = "A gateway that limits, meters and protects model servers.",
        mixinStandardHelpOptions = true,
        versionProvider = Olc.Version.class,
        scope = ScopeType.INHERIT,
        subcommands = {
            DemoCommand.class,
            ServeCommand.class,
            CheckCommand.class,
            ExplainCommand.class,
            UsageCommand.class,
            ReplayLogCommand.class,
            GrantCommand.class,
            DrainCommand.class,
            KeyCommand.class,
            EncryptCommand.class,
            MockCommand.class,
            MakePasswordCommand.class,
            RehearseCommand.class
        },
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {"0:success", "1:a bad file, a failure to start, or a request that failed", "2:bad arguments"})
public final class Olc {
    private Olc() {}

    public static void main(String[] args) {
        // Reactor Netty would start at least four loops, which only take turns on fewer cores.
        defaultProperty("reactor.netty.ioWorkerCount", Runtime.getRuntime().availableProcessors());
        defaultProperty("io.netty.leakDetection.level", "disabled");
        System.exit(commandLine().execute(args));
    }

    private static void defaultProperty(String name, Object value) {
        System.getProperties().putIfAbsent(name, value.toString());
    }

    public static CommandLine commandLine() {
        return new CommandLine(new Olc())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((error, command, parsed) -> explain(error, command.getErr()));
    }

    /** What the user can mend is said in a line; only a fault of the gateway's gets a stack trace. */
    private static int explain(Exception error, PrintWriter err) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(error);
        for (Throwable link = error; link != null; link = link.getCause()) {
            if (link instanceof ChannelBindException bind) {
                err.println("Cannot listen on " + bind.localHost() + ":" + bind.localPort()
                        + ": the port is taken, or the address is not this machine's.");
                return 1;
            }
        }
        if (cause instanceof ConfigException || cause instanceof CommandException || cause instanceof AdminException) {
            err.println(cause.getMessage());
        } else {
            error.printStackTrace(err);
        }
        return 1;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"olc " + Olc.class.getPackage().getImplementationVersion()};
        }
    }
}
