package io.olc.llm.answer;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.llm.dialect.Dialect;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Meters a stream of events. It lets only whole events through, so that one can be removed, and so that an error event
 * can follow at any moment.
 */
final class StreamMeter implements Meter, Framing.Listener {
    private final Dialect dialect;
    private final Framing framing;
    private final JsonSkimmer skimmer;
    private final AnswerEdits edits;
    private final ByteWindow window = new ByteWindow();

    /** A copy of the start of the current event, so that no network buffer is pinned. */
    private @Nullable ByteBuf held;

    // Positions in the backend's body.
    private long received;
    private long eventStart;
    private long sent;

    private boolean ended;
    private boolean endedMidEvent;

    StreamMeter(Dialect dialect, Framing framing, AnswerEdits edits) {
        this.dialect = dialect;
        this.framing = framing;
        this.skimmer = new JsonSkimmer(dialect.paths, edits);
        this.edits = edits;
    }

    @Override
    public ByteBuf pass(ByteBuf chunk) {
        for (int index = chunk.readerIndex(); index < chunk.writerIndex(); ) {
            int size = window.load(chunk, index);
            skimmer.locate(received);
            framing.read(window.bytes(), size, this);
            index += size;
            received += size;
        }
        boolean spills = spilled() || received - eventStart > MAX_HELD_BYTES;
        return sendUpTo(spills ? received : eventStart, chunk);
    }

    @Override
    public void onData(byte[] bytes, int from, int to) {
        skimmer.feed(bytes, from, to);
    }

    @Override
    public void onDone() {
        dialect.readDone();
    }

    @Override
    public void onError() {
        dialect.failed = true;
    }

    @Override
    public void onEventEnd(int inWindow) {
        long end = received + inWindow;
        if (skimmer.closed()) {
            dialect.readEvent(skimmer.values());
            edits.endEvent(skimmer, eventStart, end, sent);
        }
        skimmer.reset();
        eventStart = end;
    }

    /** Whether the client already has the start of the current event. */
    private boolean spilled() {
        return sent > eventStart || endedMidEvent;
    }

    /** Returns what is held and the chunk, up to this position, and holds the rest. */
    private ByteBuf sendUpTo(long position, ByteBuf chunk) {
        ByteBuf out = chunk;
        if (held != null) {
            out = held.writeBytes(chunk);
            chunk.release();
            if (position == sent) {
                return Unpooled.EMPTY_BUFFER;
            }
            held = null;
        }
        int rest = (int) (received - position);
        if (rest > 0) {
            int end = out.writerIndex() - rest;
            held = Unpooled.buffer(rest).writeBytes(out, end, rest);
            out.writerIndex(end);
        }
        long from = sent;
        sent = position;
        return edits.applyTo(out, from);
    }

    @Override
    public ByteBuf end() {
        ended = true;
        boolean spilled = spilled();
        framing.end(this);
        ByteBuf last = sendUpTo(received, Unpooled.EMPTY_BUFFER);
        endedMidEvent = spilled || last.isReadable();
        return last;
    }

    @Override
    public void discard() {
        if (held != null) {
            held.release();
            held = null;
        }
    }

    @Override
    public boolean isStream() {
        return true;
    }

    @Override
    public boolean changesLength() {
        return true;
    }

    @Override
    public long reportedOutput() {
        return dialect.tokenCount.reportedOutput();
    }

    @Override
    public long openChoices() {
        return Math.max(0, dialect.request.choices() - dialect.finishedChoices);
    }

    @Override
    public boolean takesComment() {
        return framing instanceof SseFraming && !spilled();
    }

    @Override
    public boolean sawOutput() {
        return dialect.sawOutput;
    }

    @Override
    public long outputSoFar() {
        return dialect.tokenCount.output();
    }

    @Override
    public boolean complete() {
        return dialect.terminated || (ended && dialect.allChoicesFinished());
    }

    @Override
    public boolean failed() {
        return dialect.failed;
    }

    @Override
    public Usage usage(long estimatedInput) {
        return dialect.tokenCount.usage(estimatedInput);
    }

    @Override
    public ByteBuf errorEvent(Refusal refusal) {
        discard();
        String event = (spilled() ? framing.separator() : "")
                + framing.errorEvent(dialect.error(refusal), dialect.namesEvents());
        return Unpooled.wrappedBuffer(event.getBytes(StandardCharsets.UTF_8));
    }
}
