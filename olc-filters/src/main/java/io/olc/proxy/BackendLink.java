package io.olc.proxy;

import io.olc.llm.request.Forwarding;
import io.olc.model.settings.PoolConfig;
import io.olc.pool.http.BackendConnection;
import io.olc.pool.schedule.Ticket;

/** The backend that has a call's request. It is read only as fast as the client reads, and timed only while it is read. */
final class BackendLink {
    private final BackendConnection connection;
    private final Ticket ticket;
    private final PoolConfig.Timeouts timeouts;
    private final Forwarding forwarding;
    private final Runnable letGo;
    private boolean paused;

    /** @param letGo closes the connection, unless another reads on */
    BackendLink(
            BackendConnection connection,
            Runnable letGo,
            Ticket ticket,
            PoolConfig.Timeouts timeouts,
            Forwarding forwarding) {
        this.letGo = letGo;
        this.connection = connection;
        this.ticket = ticket;
        this.timeouts = timeouts;
        this.forwarding = forwarding;
    }

    Forwarding forwarding() {
        return forwarding;
    }

    void expectMore() {
        if (!paused) {
            connection.expectMoreWithin(timeouts.idle());
        }
    }

    void reportOutput(long tokensSoFar) {
        ticket.output(tokensSoFar);
    }

    /** @param answering whether its first token has come */
    void keepPace(boolean clientBehind, boolean answering) {
        if (paused == clientBehind) {
            return;
        }
        paused = clientBehind;
        ticket.paused(paused);
        if (paused) {
            connection.pause();
        } else {
            connection.resume(answering ? timeouts.idle() : timeouts.firstToken());
        }
    }

    void abort() {
        // The ticket may go on to another backend.
        ticket.paused(false);
        letGo.run();
    }
}
