package io.olc.app.cli;

import io.olc.app.mock.MockServer;
import io.olc.app.mock.MockSettings;
import io.olc.app.mock.engine.EngineSettings;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import reactor.netty.transport.AddressUtils;

/** {@code olc mock}. */
@Command(
        name = "mock",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        sortOptions = false,
        description = "Runs a simulated model server with vLLM's API. It needs no GPU and no model.")
public final class MockCommand implements Callable<Integer> {
    private static final int DEFAULT_PORT = 8000;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Option(names = "--listen", paramLabel = "HOST:PORT", description = "Where to listen.")
    private String listen = "127.0.0.1:" + DEFAULT_PORT;

    @Option(names = "--model", paramLabel = "NAME", description = "A model to serve; may be repeated.")
    private String[] models = MockSettings.defaults().models().toArray(String[]::new);

    @Option(names = "--output-tokens", paramLabel = "N", description = "The length of an answer with no cap.")
    private int outputTokens = MockSettings.defaults().outputTokens();

    @Option(names = "--end-naturally", description = "An answer ends at --output-tokens even if its cap is larger.")
    private boolean endNaturally;

    @Option(names = "--api-key", paramLabel = "KEY", description = "A bearer token that callers must send.")
    private @Nullable String apiKey;

    @Option(names = "--speed", paramLabel = "FACTOR", description = "Speeds the engine up, or below 1 slows it.")
    private double speed = EngineSettings.DEFAULT.speed();

    @Option(names = "--max-sequences", paramLabel = "N", description = "The engine's largest batch.")
    private int maxSequences = EngineSettings.DEFAULT.maxSequences();

    @Option(names = "--kv-tokens", paramLabel = "N", description = "The size of the engine's KV cache.")
    private int kvTokens = EngineSettings.DEFAULT.kvTokens();

    @Option(names = "--no-enable-prefix-caching", description = "The engine reads every prompt in full.")
    private boolean noPrefixCaching;

    @Option(names = "--instant", description = "No engine: answers at once.")
    private boolean instant;

    @Option(names = "--tokens-per-second", paramLabel = "N", description = "No engine: every call gets this rate.")
    private @Nullable Double tokensPerSecond;

    @Override
    public Integer call() {
        MockSettings settings;
        try {
            settings = settings();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage(), e);
        }
        try (MockServer server = MockServer.start(settings)) {
            spec.commandLine().getOut().println("Simulating " + String.join(", ", models) + " at " + server.url());
            server.awaitClose();
            return ExitCode.OK;
        }
    }

    private MockSettings settings() {
        InetSocketAddress address = AddressUtils.parseAddress(listen, DEFAULT_PORT, true);
        MockSettings settings = MockSettings.defaults()
                .withHost(address.getHostString())
                .withPort(address.getPort())
                .withModels(models)
                .withOutputTokens(outputTokens)
                .withNaturalEnd(endNaturally)
                .withApiKey(apiKey);
        EngineSettings engine = EngineSettings.DEFAULT
                .withSpeed(speed)
                .withMaxSequences(maxSequences)
                .withKvTokens(kvTokens)
                .withPrefixCaching(!noPrefixCaching);
        boolean sized = !engine.equals(EngineSettings.DEFAULT);
        if ((instant && sized) || (tokensPerSecond != null && (instant || sized))) {
            throw new IllegalArgumentException("Choose one of --instant, --tokens-per-second and the engine's options");
        }
        if (tokensPerSecond != null) {
            return settings.withTokensPerSecond(tokensPerSecond);
        }
        return instant ? settings.withInstant() : settings.withEngine(engine);
    }
}
