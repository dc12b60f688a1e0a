package io.olc.app.cli;

import ch.qos.logback.classic.LoggerContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CountDownLatch;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/** What a command keeps open until SIGTERM or Ctrl-C, and then closes in reverse order. */
final class Foreground implements AutoCloseable {
    private final Deque<AutoCloseable> open = new ArrayDeque<>();
    private final CountDownLatch stopAsked = new CountDownLatch(1);

    <T extends AutoCloseable> T keep(T resource) {
        open.push(resource);
        return resource;
    }

    Path scratchDirectory() throws IOException {
        Path directory = Files.createTempDirectory("olc-");
        open.push(() -> FileSystemUtils.deleteRecursively(directory));
        return directory;
    }

    void awaitStop() throws InterruptedException {
        CountDownLatch closed = new CountDownLatch(1);
        open.addLast(closed::countDown);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stopAsked.countDown();
            try {
                closed.await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            // An orderly stop is a success, where the JVM would report the signal.
            ((LoggerContext) LoggerFactory.getILoggerFactory()).stop();
            Runtime.getRuntime().halt(0);
        }));
        stopAsked.await();
    }

    @Override
    public void close() {
        for (AutoCloseable resource; (resource = open.poll()) != null; ) {
            try {
                resource.close();
            } catch (Exception e) {
                LoggerFactory.getLogger(Foreground.class).error("Could not stop cleanly", e);
            }
        }
    }
}
