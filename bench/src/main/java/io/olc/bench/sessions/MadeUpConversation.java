package io.olc.bench.sessions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Redis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.json.JsonMapper;

/** Real prose, told to a session turn by turn. The mock's made-up words would pack too well, so each answer is one. */
final class MadeUpConversation {
    static final int TURN_CHARS = 2_000;
    private static final int MOST_TURNS = 16;
    private static final String SESSION = "prose";

    private final String prose;

    MadeUpConversation(Path file) {
        try {
            // The indentation of a text file would pack too well, too.
            prose = StringUtils.normalizeSpace(Files.readString(file));
        } catch (IOException e) {
            throw new BenchFailure("Cannot read " + file + " as UTF-8 text; name another with --prose. " + e);
        }
        if (prose.length() < TURN_CHARS) {
            throw new BenchFailure(file + " has under " + TURN_CHARS + " characters.");
        }
    }

    /** By what percentage the history in Redis is smaller than the JSON that the gateway gives for it. */
    double percentSaved(Gateway gateway, String model, Redis redis) throws IOException, InterruptedException {
        int turns = Math.min(MOST_TURNS, prose.length() / TURN_CHARS);
        try (var connection = new Connection(gateway.url())) {
            for (int turn = 0; turn < turns; turn++) {
                var message =
                        Map.of("role", "user", "content", prose.substring(turn * TURN_CHARS, (turn + 1) * TURN_CHARS));
                String body = JsonMapper.shared()
                        .writeValueAsString(Map.of("model", model, "max_tokens", 1, "messages", List.of(message)));
                int status = connection.send(Connection.chat(SESSION, body));
                if (status != 200) {
                    throw gateway.process().failure("answered a turn with " + status);
                }
            }
        }
        String json = gateway.get("/olc/sessions/" + SESSION);
        long stored = redis.usage(SessionsCommand.HISTORY_KEYS).bytes();
        if (json.length() < turns * TURN_CHARS || stored == 0) {
            throw gateway.process().failure("did not keep the whole conversation in Redis");
        }
        return 100 - 100.0 * stored / json.getBytes(UTF_8).length;
    }
}
