package io.olc.app.mock;

import io.olc.app.mock.engine.Engine;
import io.olc.app.mock.engine.EngineSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link MockServer} serves, and how fast.
 *
 * @param port 0 takes any free port
 * @param models the first answers calls that name none
 * @param outputTokens the length of an answer whose call sets no cap
 * @param endsNaturally whether that is also its length under a larger cap
 * @param apiKey if set, every path but /health and /metrics needs it as a bearer token
 */
public record MockSettings(
        String host,
        int port,
        List<String> models,
        Timing timing,
        int outputTokens,
        boolean endsNaturally,
        @Nullable String apiKey) {

    /** When tokens appear. */
    public sealed interface Timing {}

    /** As the {@link Engine} produces them. */
    public record Batched(EngineSettings engine) implements Timing {}

    /** At one rate for every call, however many there are. */
    public record Paced(double tokensPerSecond) implements Timing {
        public Paced {
            Require.positive("tokens a second", tokensPerSecond);
        }
    }

    /** As fast as the client reads. */
    public record Immediate() implements Timing {}

    public MockSettings {
        models = List.copyOf(models);
        Require.positive("the number of models", models.size());
        Require.positive("output tokens", outputTokens);
    }

    /** The default engine, on a free loopback port. */
    public static MockSettings defaults() {
        return new MockSettings(
                "127.0.0.1", 0, List.of("llama-3-8b"), new Batched(EngineSettings.DEFAULT), 32, false, null);
    }

    public MockSettings withHost(String host) {
        return new MockSettings(host, port, models, timing, outputTokens, endsNaturally, apiKey);
    }

    public MockSettings withPort(int port) {
        return new MockSettings(host, port, models, timing, outputTokens, endsNaturally, apiKey);
    }

    public MockSettings withModels(String... models) {
        return new MockSettings(host, port, List.of(models), timing, outputTokens, endsNaturally, apiKey);
    }

    public MockSettings withEngine(EngineSettings engine) {
        return withTiming(new Batched(engine));
    }

    public MockSettings withTokensPerSecond(double tokensPerSecond) {
        return withTiming(new Paced(tokensPerSecond));
    }

    public MockSettings withInstant() {
        return withTiming(new Immediate());
    }

    public MockSettings withOutputTokens(int outputTokens) {
        return new MockSettings(host, port, models, timing, outputTokens, endsNaturally, apiKey);
    }

    public MockSettings withNaturalEnd(boolean endsNaturally) {
        return new MockSettings(host, port, models, timing, outputTokens, endsNaturally, apiKey);
    }

    public MockSettings withApiKey(@Nullable String apiKey) {
        return new MockSettings(host, port, models, timing, outputTokens, endsNaturally, apiKey);
    }

    private MockSettings withTiming(Timing timing) {
        return new MockSettings(host, port, models, timing, outputTokens, endsNaturally, apiKey);
    }
}
