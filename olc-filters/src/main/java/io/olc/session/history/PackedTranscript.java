package io.olc.session.history;

import io.olc.llm.Api;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A conversation as it is stored: its size, blocks of older turns, then the rest. Turns share their words, so those of
 * a block are deflated together. Deflating is most of a turn's cost, so a block that has not changed is copied.
 */
public final class PackedTranscript {
    static final PackedTranscript NONE = new PackedTranscript(new byte[0]);

    /** Counted for each conversation, so that a cap in bytes also bounds their number. */
    static final int OVERHEAD_BYTES = 256;

    /** A block is closed once its turns have this much. */
    static final int BLOCK_BYTES = 16 * 1024;

    /** Ends a conversation that is kept under its owner. Version 0.1.0 neither writes nor reads it. */
    private static final int OWNED = 1;

    private record Contents(Transcript transcript, boolean owned) {}

    /** Turns that were deflated together. Each block is equal only to itself. */
    static final class Block {
        private final byte[] deflated;
        private final int turns;

        private Block(byte[] deflated, int turns) {
            this.deflated = deflated;
            this.turns = turns;
        }
    }

    final byte[] bytes;

    PackedTranscript(byte[] bytes) {
        this.bytes = bytes;
    }

    /** What it counts against its tenant's cap, and about what it takes once unpacked. */
    public long size() {
        return bytes.length == 0 ? 0 : ByteBuffer.wrap(bytes).getLong();
    }

    static PackedTranscript of(Transcript transcript) {
        var packed = new ByteArrayOutputStream();
        try {
            var out = new DataOutputStream(packed);
            out.writeLong(transcript.turns().isEmpty() ? 0 : transcript.bytes() + OVERHEAD_BYTES);
            List<Transcript.Entry> left = transcript.turns();
            for (Block block; (block = firstBlock(left)) != null; left = left.subList(block.turns, left.size())) {
                out.writeInt(block.turns);
                write(out, block.deflated);
            }
            out.writeInt(0);
            try (DataOutputStream rest = deflating(packed)) {
                rest.writeUTF(transcript.api().name());
                rest.writeLong(transcript.changedAt());
                rest.writeLong(transcript.windowMillis());
                write(rest, transcript.system());
                rest.writeInt(left.size());
                writeTurns(rest, left);
                rest.writeByte(OWNED);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new PackedTranscript(packed.toByteArray());
    }

    /** Null if the turns do not fill one. What eviction has left of a block ends where the next begins. */
    private static @Nullable Block firstBlock(List<Transcript.Entry> turns) throws IOException {
        long size = 0;
        for (int i = 0; i < turns.size(); i++) {
            if (startsWholeBlock(turns, i)) {
                return i == 0 ? turns.get(0).block() : block(turns.subList(0, i));
            }
            size += turns.get(i).messages().length;
            if (size >= BLOCK_BYTES) {
                return block(turns.subList(0, i + 1));
            }
        }
        return null;
    }

    private static boolean startsWholeBlock(List<Transcript.Entry> turns, int first) {
        Block block = turns.get(first).block();
        return block != null
                && first + block.turns <= turns.size()
                && turns.subList(first, first + block.turns).stream().allMatch(turn -> block.equals(turn.block()));
    }

    private static Block block(List<Transcript.Entry> turns) throws IOException {
        var deflated = new ByteArrayOutputStream();
        try (DataOutputStream out = deflating(deflated)) {
            writeTurns(out, turns);
        }
        return new Block(deflated.toByteArray(), turns.size());
    }

    private static void writeTurns(DataOutput out, List<Transcript.Entry> turns) throws IOException {
        for (Transcript.Entry turn : turns) {
            out.writeInt(turn.id());
            out.writeLong(turn.at());
            out.writeBoolean(turn.continues());
            write(out, turn.messages());
        }
    }

    Transcript unpack() {
        return contents().transcript;
    }

    /** Whether it has turns that were stored without regard to whose they are. As much work as {@link #unpack}. */
    boolean unowned() {
        return size() > 0 && !contents().owned;
    }

    private Contents contents() {
        if (bytes.length == 0) {
            return new Contents(Transcript.empty(0), true);
        }
        List<Transcript.Entry> turns = new ArrayList<>();
        try {
            var in = new DataInputStream(new ByteArrayInputStream(bytes, Long.BYTES, bytes.length - Long.BYTES));
            for (int count; (count = in.readInt()) > 0; ) {
                var block = new Block(read(in), count);
                try (DataInputStream inflated = inflating(block.deflated)) {
                    readTurns(inflated, count, block, turns);
                }
            }
            try (DataInputStream rest = inflating(in.readAllBytes())) {
                Api api = Api.valueOf(rest.readUTF());
                long changedAt = rest.readLong();
                long windowMillis = rest.readLong();
                byte[] system = read(rest);
                readTurns(rest, rest.readInt(), null, turns);
                return new Contents(new Transcript(api, changedAt, windowMillis, system, turns), rest.read() == OWNED);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void readTurns(DataInput in, int count, @Nullable Block block, List<Transcript.Entry> turns)
            throws IOException {
        for (int i = 0; i < count; i++) {
            turns.add(new Transcript.Entry(in.readInt(), in.readLong(), in.readBoolean(), read(in), block));
        }
    }

    private static DataOutputStream deflating(OutputStream out) {
        return new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(out)));
    }

    private static DataInputStream inflating(byte[] deflated) {
        return new DataInputStream(
                new BufferedInputStream(new InflaterInputStream(new ByteArrayInputStream(deflated))));
    }

    static void write(DataOutput out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    static byte[] read(DataInput in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }
}
