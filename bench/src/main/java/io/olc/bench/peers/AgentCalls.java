package io.olc.bench.peers;

import io.olc.app.mock.Words;
import io.olc.bench.sessions.Connection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** Agents that each call again as soon as they are answered. A conversation grows from 360 KB to 440 KB, and then a new one starts. */
final class AgentCalls {
    private static final int AGENTS = 8;
    private static final int FIRST_BYTES = 360_000;
    private static final int LAST_BYTES = 440_000;
    private static final int TOOLS = 24;

    /** Code, so that it has quotes and line ends to escape. */
    private static final String LINE =
            "    if (record.get(\"field_%d\") != null) { total += weigh(record, %d); } // " + Words.text(6) + "\n";

    private static final List<String> STEPS =
            IntStream.range(0, 250).mapToObj(AgentCalls::step).toList();
    private static final String ENDING = "],\"tools\":"
            + json(IntStream.range(0, TOOLS).mapToObj(AgentCalls::tool).toList()) + "}";
    private static final AtomicLong TASKS = new AtomicLong();

    private final AtomicLong laterTurns = new AtomicLong();
    private final AtomicLong stayed = new AtomicLong();

    /** Returns the number of calls. */
    long send(URI server, int seconds) {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        List<CompletableFuture<Long>> agents = Stream.generate(
                        () -> CompletableFuture.supplyAsync(() -> work(server, end), task -> new Thread(task).start()))
                .limit(AGENTS)
                .toList();
        CompletableFuture.allOf(agents.toArray(CompletableFuture<?>[]::new)).join();
        return agents.stream().mapToLong(CompletableFuture::join).sum();
    }

    /** Of the turns after a conversation's first, those that went to the same endpoint as the turn before. */
    double percentStayed() {
        return 100.0 * stayed.get() / laterTurns.get();
    }

    private long work(URI server, long end) {
        long calls = 0;
        try (var connection = new Connection(server)) {
            while (System.nanoTime() - end < 0) {
                calls += converse(connection, end);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return calls;
    }

    private int converse(Connection connection, long end) throws IOException {
        String task = "task-" + TASKS.incrementAndGet();
        var body = new StringBuilder("{\"model\":\"" + StampingBackend.MODEL + "\",\"max_tokens\":1024,\"messages\":[")
                .append(json(Map.of("role", "system", "content", Words.text(1_500))))
                .append(',')
                .append(json(Map.of("role", "user", "content", task + ". " + Words.text(100))));
        int calls = 0;
        char last = ' ';
        for (int step = 0; body.length() + ENDING.length() < LAST_BYTES && System.nanoTime() - end < 0; step++) {
            if (body.append(STEPS.get(step)).length() + ENDING.length() >= FIRST_BYTES) {
                String answer = connection.answer(Connection.chat(task, body + ENDING));
                char endpoint =
                        answer.charAt(answer.indexOf(StampingBackend.SIGNATURE) + StampingBackend.SIGNATURE.length());
                if (calls++ > 0) {
                    laterTurns.incrementAndGet();
                    stayed.addAndGet(endpoint == last ? 1 : 0);
                }
                last = endpoint;
            }
        }
        return calls;
    }

    /** A call of a tool and its result, of about 3 KB, each after a comma. */
    private static String step(int number) {
        String id = "call_" + number;
        var function = Map.of(
                "name", "tool_" + number % TOOLS, "arguments", json(Map.of("path", "src/File" + number + ".java")));
        String result = IntStream.range(0, 24)
                .mapToObj(line -> LINE.formatted(number, line))
                .collect(Collectors.joining());
        return ","
                + json(Map.of(
                        "role",
                        "assistant",
                        "content",
                        Words.text(30),
                        "tool_calls",
                        List.of(Map.of("id", id, "type", "function", "function", function))))
                + "," + json(Map.of("role", "tool", "tool_call_id", id, "content", result));
    }

    private static Map<String, Object> tool(int number) {
        var parameters = Map.of(
                "type",
                "object",
                "properties",
                Map.of("path", Map.of("type", "string", "description", Words.text(20))));
        return Map.of(
                "type",
                "function",
                "function",
                Map.of("name", "tool_" + number, "description", Words.text(120), "parameters", parameters));
    }

    private static String json(Object value) {
        return JsonMapper.shared().writeValueAsString(value);
    }
}
