package io.olc.bench.wide;

import io.olc.bench.rig.BenchFailure;
import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Child;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.Poll;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** {@code olc usage --from-log}, from the start of its process to its end. */
final class LogReport implements TimedJob {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final int TENANTS = 1000;
    private static final int MODELS = 3;
    private static final double MICROS_PER_TICK = 10_000;

    private final BenchRig rig;
    private final Path log;
    private final int records;

    /** Writes a month's log, by varying a record that this gateway wrote. */
    LogReport(BenchRig rig, Gateway gateway, int records) throws IOException, InterruptedException {
        this.rig = rig;
        this.records = records;
        log = rig.file(records + ".jsonl");
        ObjectNode record = firstRecord(gateway);
        var random = new Random(1);
        long millisApart = Duration.ofDays(30).toMillis() / records;
        try (Writer out = Files.newBufferedWriter(log)) {
            for (int i = 0; i < records; i++) {
                record.put("time", START.plusMillis(i * millisApart + 1).toString())
                        .put("request_id", "req_%024x".formatted(random.nextLong()))
                        .put("tenant", "team-" + random.nextInt(TENANTS))
                        .put("model", "model-" + random.nextInt(MODELS))
                        .put("input_tokens", random.nextInt(8000))
                        .put("output_tokens", random.nextInt(1000));
                out.append(JsonMapper.shared().writeValueAsString(record)).append('\n');
            }
        }
    }

    private static ObjectNode firstRecord(Gateway gateway) throws IOException, InterruptedException {
        if (!Poll.until(Duration.ofSeconds(10), () -> Files.size(gateway.usageLog()) > 0)) {
            throw gateway.process().failure("wrote no usage record");
        }
        try (Stream<String> lines = Files.lines(gateway.usageLog())) {
            return (ObjectNode) JsonMapper.shared().readTree(lines.findFirst().orElseThrow());
        }
    }

    @Override
    public double run(Duration time) throws IOException, InterruptedException {
        long before = ticksOfEndedChildren();
        Child command = rig.startOlc("usage", List.of("usage", "--format", "csv", "--from-log", log.toString()));
        if (!command.awaitOutput().contains("Records: " + records + ". Damaged records left out: 0.")) {
            throw new BenchFailure("olc usage did not count " + records + " records.");
        }
        return (double) (ticksOfEndedChildren() - before) * MICROS_PER_TICK;
    }

    /** The fields cutime and cstime. */
    private static long ticksOfEndedChildren() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return Long.parseLong(fields[13]) + Long.parseLong(fields[14]);
    }
}
