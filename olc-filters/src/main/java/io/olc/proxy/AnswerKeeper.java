package io.olc.proxy;

import io.netty.buffer.ByteBuf;
import io.olc.call.Call;
import io.olc.llm.answer.AnswerRecorder;
import io.olc.llm.answer.Meter;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.session.history.Turn;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records an answer for its session's history, and holds its end back from the client until the turn is stored. */
final class AnswerKeeper {
    private static final Logger log = LoggerFactory.getLogger(AnswerKeeper.class);
    private static final Refusal NOT_STORED = Refusal.of(ErrorCode.UNAVAILABLE, "The turn could not be stored.");

    /** An unstreamed answer up to this size is held whole, so that a failure to store it can be a status. */
    private static final int MAX_HELD_BYTES = 1 << 20;

    private final Call call;
    private final Turn turn;
    private final ClientFeed client;
    private final Meter meter;
    private final Runnable onStored;
    private final Consumer<Refusal> onFailure;
    private final AnswerRecorder recorder;
    private final Deque<ByteBuf> held = new ArrayDeque<>();
    private long heldBytes;
    private long seenBytes;
    private boolean storing;
    private boolean done;

    /** One of the callbacks runs on the call's loop, some time after {@link #holdsEnd} has said yes. */
    AnswerKeeper(Call call, Turn turn, ClientFeed client, Meter meter, Runnable onStored, Consumer<Refusal> onFailure) {
        this.call = call;
        this.turn = turn;
        this.client = client;
        this.meter = meter;
        this.onStored = onStored;
        this.onFailure = onFailure;
        this.recorder = turn.recorder(meter.isStream());
    }

    /** Takes over a piece that the meter has seen. */
    void pass(ByteBuf piece) {
        boolean stream = meter.isStream();
        if (!storing && !done) {
            seenBytes += piece.readableBytes();
            recorder.see(piece);
        }
        if (done || (stream && !meter.complete())) {
            client.add(piece);
        } else if (!piece.isReadable() || (stream && heldBytes > MAX_HELD_BYTES)) {
            piece.release();
        } else {
            if (heldBytes > MAX_HELD_BYTES) {
                letGo();
            }
            heldBytes += piece.readableBytes();
            held.add(piece);
        }
    }

    /** For an answer that has ended: starts to store a good one, and says whether its end must wait for that. */
    boolean holdsEnd() {
        if (!done && meter.failed()) {
            done = true;
            letGo();
        }
        if (!done && !storing) {
            storing = true;
            turn.commit(
                            recorder,
                            seenBytes,
                            call.limitResult() == null ? 0 : call.limitResult().sessionWindowMillis())
                    .subscribe(
                            null,
                            failure -> call.loop().execute(() -> onFailure.accept(refusal(failure))),
                            () -> call.loop().execute(this::stored));
        }
        return !done;
    }

    private void stored() {
        done = true;
        letGo();
        onStored.run();
    }

    private static Refusal refusal(Throwable failure) {
        if (failure instanceof RefusedException refused) {
            return refused.refusal();
        }
        log.error("A turn could not be stored", failure);
        return NOT_STORED;
    }

    private void letGo() {
        heldBytes = 0;
        held.forEach(client::add);
        held.clear();
    }

    void discard() {
        done = true;
        held.forEach(ByteBuf::release);
        held.clear();
    }
}
