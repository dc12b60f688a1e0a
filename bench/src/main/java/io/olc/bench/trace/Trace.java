package io.olc.bench.trace;

import io.olc.bench.rig.BenchFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads Azure's LLM inference traces of 2023 (CSV) and Mooncake's (JSON lines). */
public final class Trace {
    private static final String AZURE_HEADER = "TIMESTAMP,ContextTokens,GeneratedTokens";
    private static final LocalDateTime EPOCH = LocalDateTime.of(1970, 1, 1, 0, 0);

    private Trace() {}

    /** The calls, in order of arrival. */
    public static List<Arrival> read(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new BenchFailure(file + ": no such file");
        }
        List<String> lines = Files.readAllLines(file);
        boolean azure = !lines.isEmpty() && lines.get(0).equals(AZURE_HEADER);
        var calls = new ArrayList<Arrival>();
        for (int i = azure ? 1 : 0; i < lines.size(); i++) {
            try {
                calls.add(azure ? azure(lines.get(i)) : mooncake(lines.get(i)));
            } catch (IllegalArgumentException | DateTimeParseException | JacksonException e) {
                throw new BenchFailure("%s:%d: not a line of an Azure or Mooncake trace".formatted(file, i + 1));
            }
        }
        if (calls.isEmpty()) {
            throw new BenchFailure(file + ": no calls");
        }
        calls.sort(Comparator.comparing(Arrival::at));
        Duration start = calls.get(0).at();
        return calls.stream()
                .map(call ->
                        new Arrival(call.at().minus(start), call.inputTokens(), call.outputTokens(), call.blocks()))
                .toList();
    }

    private static Arrival azure(String line) {
        String[] cells = line.split(",", -1);
        if (cells.length != 3) {
            throw new IllegalArgumentException("expected three cells");
        }
        Duration at = Duration.between(EPOCH, LocalDateTime.parse(cells[0].replace(' ', 'T')));
        return new Arrival(at, Integer.parseInt(cells[1]), Integer.parseInt(cells[2]));
    }

    private static Arrival mooncake(String line) {
        JsonNode call = JsonMapper.shared().readTree(line);
        return new Arrival(
                Duration.ofNanos(Math.round(call.required("timestamp").doubleValue() * 1e6)),
                call.required("input_length").intValue(),
                call.required("output_length").intValue(),
                call.path("hash_ids").valueStream().map(JsonNode::longValue).toList());
    }
}
