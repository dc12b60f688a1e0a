package io.olc.app.demo;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/** How a crowd of agents has fared so far. Thread-safe. */
public final class AgentTally {
    private final Set<Turn> waiting = new HashSet<>();
    private long turns;
    private long failures;
    private long longestWaitNanos;

    /** Those that were answered in full. */
    public synchronized long turns() {
        return turns;
    }

    public synchronized long failures() {
        return failures;
    }

    /** Calls that have no token yet, wherever they are queued. */
    public synchronized int waiting() {
        return waiting.size();
    }

    /** For a first token. A wait that goes on counts too. */
    public synchronized Duration longestWait() {
        return Duration.ofNanos(waiting.stream().mapToLong(Turn::ageNanos).reduce(longestWaitNanos, Math::max));
    }

    synchronized Turn begin() {
        var turn = new Turn();
        waiting.add(turn);
        return turn;
    }

    final class Turn {
        private final long sentAt = System.nanoTime();

        void stopWaiting() {
            synchronized (AgentTally.this) {
                if (waiting.remove(this)) {
                    longestWaitNanos = Math.max(longestWaitNanos, ageNanos());
                }
            }
        }

        void end(boolean answered) {
            synchronized (AgentTally.this) {
                stopWaiting();
                if (answered) {
                    turns++;
                } else {
                    failures++;
                }
            }
        }

        private long ageNanos() {
            return System.nanoTime() - sentAt;
        }
    }
}
