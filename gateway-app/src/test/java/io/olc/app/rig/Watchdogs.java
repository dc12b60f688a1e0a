package io.olc.app.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingOperationError;

/** BlockHound and Netty's leak detector. Reports are collected, since the code under test could swallow a throw. */
final class Watchdogs {
    private static final Queue<Throwable> reports = new ConcurrentLinkedQueue<>();
    private static boolean installed;

    private Watchdogs() {}

    static synchronized void install() {
        if (installed) {
            return;
        }
        installed = true;
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        ByteBufUtil.setLeakListener((type, records) -> reports.add(new AssertionError("Leaked a " + type + records)));
        BlockHound.builder()
                .loadIntegrations()
                // Logback's queue: the lock is held to add one line, and a full queue drops the line.
                .allowBlockingCallsInside("ch.qos.logback.core.AsyncAppenderBase", "append")
                .blockingMethodCallback(method -> reports.add(new BlockingOperationError(method)))
                .install();
    }

    /** A leak is noticed only once the buffer has been collected and another is allocated. */
    static void lookForLeaks() throws InterruptedException {
        // References are queued in batches, so the first batch is whole once the second has begun.
        for (int round = 0; round < 2; round++) {
            ReferenceQueue<Object> collected = new ReferenceQueue<>();
            WeakReference<Object> marker = new WeakReference<>(new Object(), collected);
            System.gc();
            assertThat(collected.remove(Rig.PATIENCE.toMillis())).isSameAs(marker);
        }
        ByteBufAllocator.DEFAULT.directBuffer(1).release();
    }

    static void failOnReports() {
        Throwable first = reports.poll();
        if (first != null) {
            AssertionError failure = new AssertionError(first.getMessage(), first);
            reports.stream().limit(5).forEach(failure::addSuppressed);
            reports.clear();
            throw failure;
        }
    }
}
