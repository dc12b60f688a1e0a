package io.olc.bench;

import io.olc.bench.abuse.AbuseCommand;
import io.olc.bench.agents.AgentsCommand;
import io.olc.bench.fleet.FleetCommand;
import io.olc.bench.overhead.OverheadCommand;
import io.olc.bench.overhead.RedisCommand;
import io.olc.bench.overload.OverloadCommand;
import io.olc.bench.peers.PeersCommand;
import io.olc.bench.process.StartupCommand;
import io.olc.bench.process.StreamsCommand;
import io.olc.bench.replay.ReplayCommand;
import io.olc.bench.rig.BenchFailure;
import io.olc.bench.scale.KeysCommand;
import io.olc.bench.scale.ScaleCommand;
import io.olc.bench.sessions.SessionsCommand;
import io.olc.bench.sizes.SizesCommand;
import io.olc.bench.soak.SoakCommand;
import io.olc.bench.upgrade.UpgradeCommand;
import io.olc.bench.wide.RoutesCommand;
import io.olc.bench.wide.WideCommand;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code bin/bench}. Progress goes to standard error, and the report to standard output as Markdown. */
@Command(
        name = "bin/bench",
        description = "Measures the gateway on loopback, against the simulated backend.",
        scope = ScopeType.INHERIT,
        showDefaultValues = true,
        subcommands = {
            AbuseCommand.class,
            AgentsCommand.class,
            FleetCommand.class,
            KeysCommand.class,
            OverheadCommand.class,
            OverloadCommand.class,
            PeersCommand.class,
            RedisCommand.class,
            ReplayCommand.class,
            RoutesCommand.class,
            ScaleCommand.class,
            SessionsCommand.class,
            SizesCommand.class,
            SoakCommand.class,
            StartupCommand.class,
            StreamsCommand.class,
            UpgradeCommand.class,
            WideCommand.class
        })
public final class Bench {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    private Bench() {}

    public static void main(String[] args) {
        LoggingSystem.get(Bench.class.getClassLoader()).setLogLevel(LoggingSystem.ROOT_LOGGER_NAME, LogLevel.WARN);
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((error, command, parsed) -> {
                    if (!(error instanceof BenchFailure)) {
                        throw error;
                    }
                    command.getErr().println(error.getMessage());
                    return ExitCode.SOFTWARE;
                })
                .execute(args));
    }
}
