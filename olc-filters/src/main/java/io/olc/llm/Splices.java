package io.olc.llm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Ranges of a body that are to be replaced. The body may come in pieces; positions count from its first byte. */
public final class Splices {
    /** Where the parts would average less than this, one copy costs less than a buffer of several parts. */
    private static final int COPY_BELOW_BYTES = 2 * 1024;

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Splice(long from, long to, byte[] with) {}

    private static final Comparator<Splice> IN_BODY_ORDER =
            Comparator.comparingLong(Splice::from).thenComparingLong(Splice::to);

    private final List<Splice> pending = new ArrayList<>();

    /** Ranges must not overlap. */
    public void replace(long from, long to, String text) {
        replace(from, to, text.getBytes(UTF_8));
    }

    public void replace(long from, long to, byte[] with) {
        pending.add(new Splice(from, to, with));
    }

    /** Takes over the piece that begins at {@code position}, and returns it with the splices that end in it. */
    public ByteBuf applyTo(ByteBuf piece, long position) {
        if (pending.isEmpty()) {
            return piece;
        }
        pending.sort(IN_BODY_ORDER);
        int size = piece.readableBytes();
        boolean copies = size / (pending.size() + 1) < COPY_BELOW_BYTES;
        ByteBuf out = !copies
                ? Unpooled.compositeBuffer(Integer.MAX_VALUE)
                : piece.isDirect() ? piece.alloc().directBuffer(size) : Unpooled.buffer(size + 128);
        long read = position;
        int applied = 0;
        for (; applied < pending.size() && pending.get(applied).to <= position + size; applied++) {
            Splice splice = pending.get(applied);
            move(piece, (int) (splice.from - read), out);
            piece.skipBytes((int) (splice.to - splice.from));
            read = splice.to;
            if (splice.with.length > 0) {
                ByteBuf text = Unpooled.wrappedBuffer(splice.with);
                move(text, text.readableBytes(), out);
                text.release();
            }
        }
        move(piece, piece.readableBytes(), out);
        piece.release();
        pending.subList(0, applied).clear();
        return out;
    }

    private static void move(ByteBuf from, int size, ByteBuf to) {
        if (to instanceof CompositeByteBuf parts) {
            parts.addComponent(true, from.readRetainedSlice(size));
        } else {
            to.writeBytes(from, size);
        }
    }
}
