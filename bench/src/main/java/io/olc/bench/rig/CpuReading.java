package io.olc.bench.rig;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * The CPU time of each of a child's threads. The JIT compilers' are left out: they never rest in a run that moves from one
 * job to the next every second.
 */
public record CpuReading(Map<Path, Long> nanosByThread) {
    public static CpuReading of(Child child) throws IOException {
        var nanos = new HashMap<Path, Long>();
        for (ProcessHandle process : child.family().toList()) {
            read(process, nanos);
        }
        return new CpuReading(nanos);
    }

    private static void read(ProcessHandle process, Map<Path, Long> nanos) throws IOException {
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
            for (Path thread : threads) {
                try {
                    if (!Files.readString(thread.resolve("comm")).contains("CompilerThre")) {
                        nanos.put(
                                thread,
                                Long.parseLong(Files.readString(thread.resolve("schedstat"))
                                        .split(" ", -1)[0]));
                    }
                } catch (NoSuchFileException ended) {
                    // Only idle threads end.
                }
            }
        }
    }

    public long nanosSince(CpuReading before) {
        return nanosByThread.entrySet().stream()
                .mapToLong(thread -> thread.getValue() - before.nanosByThread.getOrDefault(thread.getKey(), 0L))
                .sum();
    }
}
