package io.olc.app.server;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.olc.app.rig.Rig;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class LogQueueTest {
    private final Logger logger = (Logger) LoggerFactory.getLogger(LogQueueTest.class);

    private ILoggingEvent line(String text) {
        return new LoggingEvent("", logger, Level.INFO, text, null, null);
    }

    @Test
    void aBlockedReaderHoldsNobodyUpAndLearnsWhatItMissed() {
        CompletableFuture<Void> reading = new CompletableFuture<>();
        Queue<String> read = new ConcurrentLinkedQueue<>();
        AppenderBase<ILoggingEvent> reader = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent line) {
                read.add(line.getFormattedMessage());
                reading.join();
            }
        };
        reader.start();
        LogQueue queue = new LogQueue();
        queue.setContext(logger.getLoggerContext());
        queue.addAppender(reader);
        queue.start();
        queue.doAppend(line("first"));
        Rig.eventually(() -> assertThat(read).hasSize(1));

        for (int i = 0; i < LogQueue.MAX_LINES + 3; i++) {
            queue.doAppend(line("more"));
        }
        assertThat(queue.dropped()).isEqualTo(3);

        reading.complete(null);
        Rig.eventually(() -> assertThat(read).hasSize(1 + LogQueue.MAX_LINES));
        queue.doAppend(line("last"));
        Rig.eventually(() ->
                assertThat(read).endsWith("3 log lines were dropped, because standard error was not read", "last"));
        queue.stop();
    }
}
