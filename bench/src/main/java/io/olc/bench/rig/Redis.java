package io.olc.bench.rig;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code redis-server} on loopback that saves nothing. */
public record Redis(BenchRig rig, URI url, Child process) {
    public static final List<String> PROGRAMS = List.of("redis-server", "redis-cli");
    private static final Duration STARTUP = Duration.ofSeconds(20);

    private static final String MEASURE = """
            local keys, bytes = redis.call('KEYS', ARGV[1]), 0
            for _, key in ipairs(keys) do bytes = bytes + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) end
            return {#keys, bytes}
            """;

    /** Some keys, and the sum of their {@code MEMORY USAGE}. */
    public record Usage(long keys, long bytes) {}

    public static Redis start(BenchRig rig, String... options) throws IOException, InterruptedException {
        return start(rig, URI.create("redis://" + rig.freeAddress().getAuthority()), options);
    }

    private static Redis start(BenchRig rig, URI url, String... options) throws IOException, InterruptedException {
        var command = new ArrayList<>(
                List.of("redis-server", "--bind", url.getHost(), "--port", "" + url.getPort(), "--save", ""));
        command.addAll(List.of(options));
        Child process = rig.start("redis", command);
        if (!Poll.until(STARTUP, () -> process.output().contains("Ready to accept connections"))) {
            throw process.failure("did not become ready");
        }
        return new Redis(rig, url, process);
    }

    /** The masters of a new Cluster. */
    public static List<Redis> cluster(BenchRig rig, int shards) throws IOException, InterruptedException {
        var masters = new ArrayList<Redis>();
        var create = new ArrayList<>(List.of("redis-cli", "--cluster-yes", "--cluster", "create"));
        for (int i = 0; i < shards; i++) {
            String bus = "" + rig.freeAddress().getPort();
            Redis master = start(
                    rig, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-config-file", bus + ".conf");
            masters.add(master);
            create.add(master.url.getAuthority());
        }
        rig.start("redis-cli", create).awaitOutput();
        for (Redis master : masters) {
            if (!Poll.until(STARTUP, () -> master.call("CLUSTER", "INFO").contains("cluster_state:ok"))) {
                throw master.process.failure("did not join the Cluster");
            }
        }
        return masters;
    }

    public void kill() {
        process.kill();
    }

    /** An empty server at this one's address, with no options. */
    public Redis startAgain() throws IOException, InterruptedException {
        return start(rig, url);
    }

    /** The answer as {@code redis-cli} prints it. */
    public String call(String... command) throws IOException, InterruptedException {
        var arguments = new ArrayList<>(List.of("redis-cli", "-e", "-h", url.getHost(), "-p", "" + url.getPort()));
        arguments.addAll(List.of(command));
        return rig.start("redis-cli", arguments).awaitOutput();
    }

    public String version() throws IOException, InterruptedException {
        return field(call("INFO", "server"), "redis_version");
    }

    /** User and system time so far, by its own count. */
    public Duration cpuTime() throws IOException, InterruptedException {
        String info = call("INFO", "cpu");
        double seconds =
                Double.parseDouble(field(info, "used_cpu_sys")) + Double.parseDouble(field(info, "used_cpu_user"));
        return Duration.ofNanos(Math.round(seconds * 1e9));
    }

    /** How many calls of a script have succeeded. */
    public long scriptsRun() throws IOException, InterruptedException {
        return Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+).*failed_calls=(\\d+)")
                .matcher(call("INFO", "commandstats"))
                .results()
                .mapToLong(stat -> Long.parseLong(stat.group(1)) - Long.parseLong(stat.group(2)))
                .sum();
    }

    /** All that it has read and written on the network. */
    public long bytesMoved() throws IOException, InterruptedException {
        String info = call("INFO", "stats");
        return Long.parseLong(field(info, "total_net_input_bytes"))
                + Long.parseLong(field(info, "total_net_output_bytes"));
    }

    public Usage usage(String keyPattern) throws IOException, InterruptedException {
        List<String> answer = call("EVAL", MEASURE, "0", keyPattern).lines().toList();
        return new Usage(Long.parseLong(answer.get(0)), Long.parseLong(answer.get(1)));
    }

    /** All that it has allocated, by its own count. */
    public long usedBytes() throws IOException, InterruptedException {
        return Long.parseLong(field(call("INFO", "memory"), "used_memory"));
    }

    private static String field(String info, String name) {
        Matcher field = Pattern.compile("(?m)^" + name + ":(\\S+)").matcher(info);
        if (!field.find()) {
            throw new BenchFailure("Redis's INFO has no " + name + ".");
        }
        return field.group(1);
    }
}
