package io.olc.pool.schedule;

import io.olc.model.Refusal;
import io.olc.model.Usage;
import java.util.ArrayDeque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries decisions out of the lock to their listeners, on the thread that made them. What a listener causes in turn
 * joins the same line, so a queue of calls that each end at once does not deepen the stack.
 */
final class Outbox {
    private static final Logger log = LoggerFactory.getLogger(Outbox.class);

    private static final class Line {
        final ArrayDeque<Runnable> notices = new ArrayDeque<>();
        boolean delivering;
    }

    private final ThreadLocal<Line> lines = ThreadLocal.withInitial(Line::new);

    <E> void start(ScheduledCall<E> entry, E endpoint) {
        lines.get().notices.add(() -> {
            try {
                if (!entry.ended) {
                    entry.listener.start(entry, endpoint);
                }
            } catch (RuntimeException e) {
                entry.end(false, Usage.NONE);
                throw e;
            }
        });
    }

    void shed(ScheduledCall<?> entry, Refusal refusal) {
        lines.get().notices.add(() -> entry.listener.shed(refusal));
    }

    void takeBack(ScheduledCall<?> call) {
        lines.get().notices.add(() -> call.listener.takeBack(call));
    }

    void deliver() {
        Line line = lines.get();
        if (line.delivering) {
            return;
        }
        line.delivering = true;
        try {
            for (Runnable notice = line.notices.poll(); notice != null; notice = line.notices.poll()) {
                try {
                    notice.run();
                } catch (RuntimeException e) {
                    log.error("A call failed as it left the queue", e);
                }
            }
        } finally {
            line.delivering = false;
        }
    }
}
