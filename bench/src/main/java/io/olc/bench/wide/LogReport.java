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

/** A command that reads a usage log, from the start of its process to its end. */
final class LogReport implements TimedJob {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final int TENANTS = 1000;
    private static final int MODELS = 3;
    private static final double MICROS_PER_TICK = 10_000;

    /** With a million records, each tenant's budget runs out late in the month. The tenants are those that keys-file would name. */
    private static final String DRAFT = """
            pools: {main: {endpoints: 'http://127.0.0.1:1'}}
            keys-file: keys.yaml
            prices: {currency: USD, models: {"*": {input: 1, output: 4}}}
            rules:
              - {name: rate, per: [tenant, model], limits: [{requests: 10, every: 1s}, {tokens: 100k, every: 1m}]}
              - {name: slots, per: tenant, limits: [{concurrency: 8}]}
              - {name: budget, per: tenant, limits: [{spend: 5, reset: month}]}
            """;

    private final BenchRig rig;

    private final int records;
    private final List<String> arguments;

    static LogReport usage(BenchRig rig, Gateway gateway, int records) throws IOException, InterruptedException {
        return new LogReport(rig, gateway, records, List.of("usage", "--format", "csv", "--from-log"));
    }

    static LogReport replay(BenchRig rig, Gateway gateway, int records) throws IOException, InterruptedException {
        Path draft = Files.writeString(rig.file("draft.yaml"), DRAFT);
        return new LogReport(rig, gateway, records, List.of("replay", "--config", draft.toString()));
    }

    /** Writes a month's log, by varying a record that this gateway wrote. */
    private LogReport(BenchRig rig, Gateway gateway, int records, List<String> command)
            throws IOException, InterruptedException {
        this.rig = rig;
        this.records = records;
        Path log = rig.file(command.get(0) + records + ".jsonl");
        arguments = Stream.concat(command.stream(), Stream.of(log.toString())).toList();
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
        Child command = rig.startOlc(arguments.get(0), arguments);
        if (!command.awaitOutput().contains("Records: " + records + ". Damaged records left out: 0.")) {
            throw new BenchFailure("olc " + arguments.get(0) + " did not count " + records + " records.");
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
