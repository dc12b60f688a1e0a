package io.olc.app.server;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import org.slf4j.LoggerFactory;

/** Log lines on their way out. While nobody reads them it drops new ones, and says how many once there is room. */
final class LogQueue extends AsyncAppender {
    static final String NAME = "olc";
    static final int MAX_LINES = 4096;

    private volatile long dropped;
    private long reported;

    LogQueue() {
        setQueueSize(MAX_LINES);
        setDiscardingThreshold(0);
    }

    static void bindTo(MeterRegistry registry) {
        if (LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME) instanceof Logger root
                && root.getAppender(NAME) instanceof LogQueue queue) {
            FunctionCounter.builder("olc.log.lines.dropped", queue, LogQueue::dropped)
                    .description("Log lines lost because standard error was not read")
                    .register(registry);
        }
    }

    long dropped() {
        return dropped;
    }

    @Override
    protected synchronized void append(ILoggingEvent line) {
        long unreported = dropped - reported;
        if (getRemainingCapacity() < (unreported > 0 ? 2 : 1)) {
            dropped = dropped + 1;
            return;
        }
        if (unreported > 0) {
            reported = dropped;
            super.append(new LoggingEvent(
                    LogQueue.class.getName(),
                    (Logger) LoggerFactory.getLogger(LogQueue.class),
                    Level.ERROR,
                    "{} log lines were dropped, because standard error was not read",
                    null,
                    new Object[] {unreported}));
        }
        super.append(line);
    }
}
