package io.olc.llm;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Meters a stream of events. It lets only whole events through, so that one can be removed, and so that an error event
 * can follow at any moment.
 */
final class StreamMeter implements Meter {
    private final Dialect dialect;
    private final Framing framing;
    private final JsonSkimmer skimmer;
    private final boolean removesUsage;
    private final Window window = new Window();

    /** A copy of the start of the current event, so that no network buffer is pinned. */
    private @Nullable ByteBuf held;

    /** Whether the client already has the start of the current event. */
    private boolean spilled;

    private boolean ended;

    StreamMeter(Dialect dialect, Framing framing, boolean removesUsage) {
        this.dialect = dialect;
        this.framing = framing;
        this.skimmer = new JsonSkimmer(dialect.places);
        this.removesUsage = removesUsage;
    }

    @Override
    public ByteBuf pass(ByteBuf chunk) {
        // What must go out ahead of the chunk's readable bytes.
        ByteBuf ahead = null;
        int eventStart = chunk.readerIndex();
        int index = eventStart;
        while (index < chunk.writerIndex()) {
            int size = window.load(chunk, index);
            for (int at = readToEventEnd(0, size); at >= 0; at = readToEventEnd(at, size)) {
                if (endEvent()) {
                    ahead = held == null ? ahead : takeHeld();
                } else {
                    discard();
                    ahead = moved(chunk, eventStart, ahead);
                    chunk.readerIndex(index + at);
                }
                eventStart = index + at;
            }
            index += size;
        }
        if (eventStart < chunk.writerIndex() && !spilled) {
            if ((held == null ? 0 : held.readableBytes()) + chunk.writerIndex() - eventStart > MAX_HELD_BYTES) {
                spilled = true;
                ahead = held == null ? ahead : takeHeld();
            } else {
                hold(chunk, eventStart);
            }
        }
        if (ahead == null) {
            return chunk;
        }
        ahead.writeBytes(chunk);
        chunk.release();
        return ahead;
    }

    /** Reads the window up to the end of an event, and returns where that is; -1 if the window ends first. */
    private int readToEventEnd(int from, int to) {
        byte[] bytes = window.bytes();
        int at = from;
        while (at < to) {
            int newline = Bytes.findNewline(bytes, at, to);
            if (newline > at) {
                framing.read(bytes, at, newline, skimmer);
            }
            at = newline + 1;
            if (newline < to && framing.endLine(dialect)) {
                return at;
            }
        }
        return -1;
    }

    /** Counts the event, and returns whether the client gets it. */
    private boolean endEvent() {
        boolean removed = false;
        if (skimmer.closed()) {
            dialect.readEvent(skimmer.facts());
            removed = removesUsage && !spilled && OpenAiDialect.isOnlyUsage(skimmer.facts());
        }
        skimmer.reset();
        spilled = false;
        return !removed;
    }

    /** Moves the chunk's bytes before {@code end} onto {@code ahead}. */
    private static @Nullable ByteBuf moved(ByteBuf chunk, int end, @Nullable ByteBuf ahead) {
        int size = end - chunk.readerIndex();
        if (size == 0) {
            return ahead;
        }
        return (ahead == null ? Unpooled.buffer(chunk.readableBytes()) : ahead).writeBytes(chunk, size);
    }

    private void hold(ByteBuf chunk, int from) {
        int size = chunk.writerIndex() - from;
        held = (held == null ? Unpooled.buffer(size) : held).writeBytes(chunk, from, size);
        chunk.writerIndex(from);
    }

    private ByteBuf takeHeld() {
        ByteBuf taken = held == null ? Unpooled.EMPTY_BUFFER : held;
        held = null;
        return taken;
    }

    @Override
    public ByteBuf end() {
        ended = true;
        boolean midEvent = spilled || held != null;
        framing.endLine(dialect);
        if (!endEvent()) {
            discard();
            return Unpooled.EMPTY_BUFFER;
        }
        spilled = midEvent;
        return takeHeld();
    }

    @Override
    public void discard() {
        takeHeld().release();
    }

    @Override
    public boolean isStream() {
        return true;
    }

    @Override
    public boolean takesComment() {
        return framing instanceof SseFraming && !spilled;
    }

    @Override
    public boolean sawOutput() {
        return dialect.sawOutput;
    }

    @Override
    public long outputSoFar() {
        return dialect.tally.output();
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
        return dialect.tally.usage(estimatedInput);
    }

    @Override
    public ByteBuf errorEvent(Refusal refusal) {
        discard();
        String event = (spilled ? framing.separator() : "") + dialect.errorEvent(refusal, framing);
        return Unpooled.wrappedBuffer(event.getBytes(StandardCharsets.UTF_8));
    }
}
