package io.olc.bench.overhead;

import io.olc.bench.rig.Child;
import java.io.IOException;
import java.time.Duration;

/** What one run through one peer measured. */
public record CpuRun(long units, Duration cpu, Duration elapsed) {
    /** Work that returns how many calls or events it held. */
    public interface Units {
        long make() throws IOException, InterruptedException;
    }

    public static CpuRun of(Child process, Units work) throws IOException, InterruptedException {
        Duration before = process.cpuTime();
        long start = System.nanoTime();
        long units = work.make();
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
        return new CpuRun(units, process.cpuTime().minus(before), elapsed);
    }

    public double cpuMicrosPerUnit() {
        return cpu.toNanos() / 1e3 / units;
    }

    public double cores() {
        return (double) cpu.toNanos() / elapsed.toNanos();
    }

    public double unitsPerSecond() {
        return units * 1e9 / elapsed.toNanos();
    }
}
