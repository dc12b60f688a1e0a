package io.olc.bench.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** What a benchmark runs on. Linux only. */
public final class Machine {
    private Machine() {}

    /** The CPUs that this process may use, which in a container need not start at 0. */
    public static List<Integer> cpus() throws IOException {
        var cpus = new ArrayList<Integer>();
        String status = Files.readString(Path.of("/proc/self/status"));
        for (String range : field(status, "Cpus_allowed_list").orElseThrow().split(",", -1)) {
            String[] ends = range.split("-", -1);
            IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                    .forEach(cpus::add);
        }
        return cpus;
    }

    /** As {@link #cpus}, for a benchmark that pins its proxy to one and its load to another. */
    public static List<Integer> twoCpus() throws IOException {
        BenchRig.require(List.of("taskset", "lscpu"));
        List<Integer> cpus = cpus();
        if (cpus.size() < 2) {
            throw new BenchFailure("This benchmark needs two CPUs: one for the proxy and one for the load.");
        }
        return cpus;
    }

    /** The hardware line of a report. */
    public static String describe(BenchRig rig) throws IOException, InterruptedException {
        String lscpu = rig.start("lscpu", List.of("env", "LC_ALL=C", "lscpu")).awaitOutput();
        return "%s (%s), %d CPUs, Linux %s, Java %s"
                .formatted(
                        field(lscpu, "Model name").orElse("Unnamed CPU"),
                        System.getProperty("os.arch"),
                        cpus().size(),
                        System.getProperty("os.version"),
                        System.getProperty("java.version"));
    }

    static Optional<String> field(String text, String name) {
        return text.lines()
                .map(String::strip)
                .filter(line -> line.startsWith(name + ":"))
                .map(line -> line.substring(name.length() + 1).strip())
                .findFirst();
    }
}
