package io.olc.app.mock.engine;

import io.olc.app.mock.Require;

/**
 * The size and speed of a simulated server.
 *
 * @param tokensPerStep the most tokens that one step computes; longer prompts are split across steps
 * @param maxSequences the most sequences in one batch
 * @param kvTokens the capacity of the KV cache
 * @param speed divides every step's time
 */
public record EngineSettings(
        int tokensPerStep, int maxSequences, int kvTokens, double speed, StepCosts costs, boolean prefixCaching) {
    public static final EngineSettings DEFAULT = new EngineSettings(2_048, 256, 400_000, 1);

    public EngineSettings {
        Require.positive("tokens a step", tokensPerStep);
        Require.positive("max sequences", maxSequences);
        Require.positive("KV tokens", kvTokens);
        Require.positive("speed", speed);
    }

    public EngineSettings(int tokensPerStep, int maxSequences, int kvTokens, double speed) {
        this(tokensPerStep, maxSequences, kvTokens, speed, StepCosts.DEFAULT);
    }

    public EngineSettings(int tokensPerStep, int maxSequences, int kvTokens, double speed, StepCosts costs) {
        this(tokensPerStep, maxSequences, kvTokens, speed, costs, true);
    }

    public EngineSettings withPrefixCaching(boolean prefixCaching) {
        return new EngineSettings(tokensPerStep, maxSequences, kvTokens, speed, costs, prefixCaching);
    }

    public EngineSettings withMaxSequences(int maxSequences) {
        return new EngineSettings(tokensPerStep, maxSequences, kvTokens, speed, costs, prefixCaching);
    }

    public EngineSettings withKvTokens(int kvTokens) {
        return new EngineSettings(tokensPerStep, maxSequences, kvTokens, speed, costs, prefixCaching);
    }

    public EngineSettings withSpeed(double speed) {
        return new EngineSettings(tokensPerStep, maxSequences, kvTokens, speed, costs, prefixCaching);
    }
}
