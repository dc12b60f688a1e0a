package io.olc.bench.soak;

import io.olc.bench.rig.BenchRig;
import io.olc.bench.rig.Gateway;
import io.olc.bench.rig.ScrapedMetrics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a replica holds after a full collection.
 *
 * @param buffers those that the leak detector watches: taken, and not yet released
 */
record Holdings(long heapBytes, long directBytes, long buffers, long series, long descriptors) {
    private static final Pattern TOTAL = Pattern.compile("(?m)^Total +\\d+ +(\\d+)");
    private static final Pattern WATCHED =
            Pattern.compile("(\\d+) +\\d+ +\\S+ResourceLeakDetector\\$DefaultResourceLeak\\s");

    static Holdings of(BenchRig rig, Gateway replica) throws IOException, InterruptedException {
        String pid = Long.toString(replica.process().pid());
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        String histogram =
                rig.start("jcmd", List.of(jcmd, pid, "GC.class_histogram")).awaitOutput();
        ScrapedMetrics metrics = ScrapedMetrics.scrape(replica.admin());
        long heap = figure(TOTAL, histogram);
        long direct = metrics.sum("jvm_buffer_memory_used_bytes", "id=\"direct\"");
        if (heap == 0 || direct == 0) {
            throw replica.process().failure("does not say how much memory it uses");
        }
        try (Stream<Path> descriptors = Files.list(Path.of("/proc", pid, "fd"))) {
            return new Holdings(
                    heap,
                    direct,
                    figure(WATCHED, histogram),
                    metrics.page().lines().filter(line -> !line.startsWith("#")).count(),
                    descriptors.count());
        }
    }

    private static long figure(Pattern pattern, String histogram) {
        Matcher found = pattern.matcher(histogram);
        return found.find() ? Long.parseLong(found.group(1)) : 0;
    }
}
