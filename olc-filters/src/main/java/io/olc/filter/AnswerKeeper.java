package io.olc.filter;

import io.netty.buffer.ByteBuf;
import io.olc.llm.AnswerRecorder;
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
    private final boolean stream;
    private final AnswerRecorder recorder;
    private final Deque<ByteBuf> held = new ArrayDeque<>();
    private long heldBytes;
    private long seenBytes;
    private boolean storing;

    AnswerKeeper(Call call, Turn turn, ClientFeed client, boolean stream) {
        this.call = call;
        this.turn = turn;
        this.client = client;
        this.stream = stream;
        this.recorder = turn.recorder(stream);
    }

    /** @param complete whether the answer's end is in this piece or an earlier one */
    void pass(ByteBuf piece, boolean complete) {
        if (!storing) {
            seenBytes += piece.readableBytes();
            recorder.see(piece);
        }
        if (stream && !complete) {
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

    /** Only the first call counts. One of the two then runs on the call's loop, never before this returns. */
    void store(Runnable onStored, Consumer<Refusal> onFailure) {
        if (storing) {
            return;
        }
        storing = true;
        turn.commit(recorder, seenBytes, call.decision == null ? 0 : call.decision.sessionWindowMillis())
                .subscribe(
                        null,
                        failure -> call.loop().execute(() -> onFailure.accept(refusal(failure))),
                        () -> call.loop().execute(onStored));
    }

    private static Refusal refusal(Throwable failure) {
        if (failure instanceof RefusedException refused) {
            return refused.refusal();
        }
        log.error("A turn could not be stored", failure);
        return NOT_STORED;
    }

    void letGo() {
        heldBytes = 0;
        held.forEach(client::add);
        held.clear();
    }

    void discard() {
        held.forEach(ByteBuf::release);
        held.clear();
    }
}
