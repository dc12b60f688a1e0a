package io.olc.boot;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Work that recurs and may block. Each task has its own thread, so that a stuck disk or pipe stops only that one. */
public final class BackgroundTasks implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(BackgroundTasks.class);

    private final List<ScheduledExecutorService> threads = new ArrayList<>();

    public synchronized void every(Duration pause, String name, Runnable task) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("olc-" + name + "-");
        factory.setDaemon(true);
        ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(factory);
        threads.add(thread);
        Runnable guarded = () -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                // Either would end the schedule without a word.
                log.error("The {} task failed", name, e);
            }
        };
        thread.scheduleWithFixedDelay(guarded, pause.toMillis(), pause.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Does not interrupt: that would close the file that a task is writing. */
    @Override
    public synchronized void close() {
        threads.forEach(ScheduledExecutorService::shutdown);
    }
}
