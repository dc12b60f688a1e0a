package io.olc.bench.trace;

import io.olc.bench.rig.BenchFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One coding agent's session, reduced to lengths.
 *
 * @param fixedPrefix the tokens of the system prompt and tools
 */
public record AgentSession(int fixedPrefix, List<Turn> turns) {
    /** @param sharedTokens what its prompt has in common with the turn before */
    public record Turn(int inputTokens, int outputTokens, int sharedTokens, double pauseSeconds) {}

    /** Reads JSON lines of {@code fixed_prefix} and {@code turns}, each turn an array of the four numbers of a {@link Turn}. */
    public static List<AgentSession> read(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new BenchFailure(file + ": no such file");
        }
        List<String> lines = Files.readAllLines(file);
        var sessions = new ArrayList<AgentSession>();
        for (int i = 0; i < lines.size(); i++) {
            try {
                if (!lines.get(i).isBlank()) {
                    sessions.add(of(JsonMapper.shared().readTree(lines.get(i))));
                }
            } catch (JacksonException e) {
                throw new BenchFailure("%s:%d: not a session with fixed_prefix and turns".formatted(file, i + 1));
            }
        }
        return sessions;
    }

    /** Up to the first prompt that is longer, where an agent would start afresh. */
    public AgentSession endedAt(int contextTokens) {
        return new AgentSession(
                fixedPrefix,
                turns.stream()
                        .takeWhile(turn -> turn.inputTokens <= contextTokens)
                        .toList());
    }

    /** Longer prompts are cut to this length, and have as many new tokens as before. */
    public AgentSession heldAt(int contextTokens) {
        return map(turn -> {
            int cut = Math.max(0, turn.inputTokens - contextTokens);
            return new Turn(
                    turn.inputTokens - cut, turn.outputTokens, Math.max(0, turn.sharedTokens - cut), turn.pauseSeconds);
        });
    }

    public AgentSession pausingAtMost(double seconds) {
        return map(turn ->
                new Turn(turn.inputTokens, turn.outputTokens, turn.sharedTokens, Math.min(seconds, turn.pauseSeconds)));
    }

    private AgentSession map(UnaryOperator<Turn> change) {
        return new AgentSession(fixedPrefix, turns.stream().map(change).toList());
    }

    private static AgentSession of(JsonNode session) {
        return new AgentSession(
                session.required("fixed_prefix").intValue(),
                session.required("turns")
                        .valueStream()
                        .map(turn -> new Turn(
                                turn.required(0).intValue(),
                                turn.required(1).intValue(),
                                turn.required(2).intValue(),
                                turn.required(3).doubleValue()))
                        .toList());
    }
}
