package io.olc.bench.rig;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A process that a {@link BenchRig} started, with any that it forked. */
public final class Child {
    private static final Duration STARTUP = Duration.ofMinutes(2);
    /** Short, since the wait is what {@code bin/bench startup} measures. */
    private static final Duration READY_POLL = Duration.ofMillis(25);

    private static final int OUTPUT_SHOWN = 4_000;

    private final String name;
    private final Path log;
    private final Process process;

    Child(String name, List<String> command, Path directory) throws IOException {
        this.name = name;
        log = Files.createTempFile(directory, name, ".log");
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    public long pid() {
        return process.pid();
    }

    /** Waits until the address answers 200. */
    public Child awaitReady(URI probe) throws IOException, InterruptedException {
        if (!Poll.until(STARTUP, READY_POLL, () -> !process.isAlive() || Http.isOk(probe)) || !process.isAlive()) {
            throw failure("did not become ready");
        }
        return this;
    }

    /** Waits for a successful exit, and returns what the process printed. */
    public String awaitOutput() throws IOException, InterruptedException {
        if (process.waitFor() != 0) {
            throw failure("failed");
        }
        return output();
    }

    /** What it has printed so far. */
    public String output() throws IOException {
        return Files.readString(log);
    }

    /** User and system time so far, in steps of 10 ms, of every thread: compilers, collectors and those that have ended. */
    public Duration cpuTime() {
        return family().map(each -> each.info()
                        .totalCpuDuration()
                        .orElseThrow(() -> new BenchFailure(name + " is no longer running")))
                .reduce(Duration.ZERO, Duration::plus);
    }

    public long residentBytes() throws IOException {
        return statusBytes("VmRSS");
    }

    /** The most that was ever resident, by the kernel's own mark. */
    public long peakResidentBytes() throws IOException {
        return statusBytes("VmHWM");
    }

    private long statusBytes(String field) throws IOException {
        String status = Files.readString(Path.of("/proc/" + pid() + "/status"));
        return 1024 * Long.parseLong(Machine.field(status, field).orElseThrow().replace(" kB", ""));
    }

    /** Confines every thread to these CPUs. */
    public void pin(BenchRig rig, int... cpus) throws IOException, InterruptedException {
        for (ProcessHandle each : family().toList()) {
            rig.pin(each, cpus);
        }
    }

    /** A failure that shows the end of the process's output. */
    public BenchFailure failure(String what) throws IOException {
        String output = output();
        return new BenchFailure(name + " " + what + ". Its output ends:\n"
                + output.substring(Math.max(0, output.length() - OUTPUT_SHOWN)));
    }

    /** Asks it to stop, as an orchestrator does, and waits until it has. */
    public void stop() throws InterruptedException {
        process.destroy();
        process.waitFor();
    }

    public void kill() {
        if (process.isAlive()) {
            // The parent goes first, so that it cannot replace a worker.
            family().toList().forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
    }

    Stream<ProcessHandle> family() {
        return Stream.concat(Stream.of(process.toHandle()), process.descendants());
    }
}
