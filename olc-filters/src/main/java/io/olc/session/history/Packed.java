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
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** A conversation as it is stored: its size, then all of it deflated together, since turns share their words. */
public final class Packed {
    static final Packed NONE = new Packed(new byte[0]);

    /** Counted for each conversation, so that a cap in bytes also bounds their number. */
    static final int OVERHEAD_BYTES = 256;

    final byte[] bytes;

    Packed(byte[] bytes) {
        this.bytes = bytes;
    }

    /** What it counts against its tenant's cap, and about what it takes once unpacked. */
    public long size() {
        return bytes.length == 0 ? 0 : ByteBuffer.wrap(bytes).getLong();
    }

    static Packed of(Transcript transcript) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        long size = transcript.turns().isEmpty() ? 0 : transcript.bytes() + OVERHEAD_BYTES;
        packed.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(size).array());
        try (var out = new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(packed)))) {
            out.writeUTF(transcript.api().name());
            out.writeLong(transcript.changedAt());
            out.writeLong(transcript.windowMillis());
            write(out, transcript.system());
            out.writeInt(transcript.turns().size());
            for (Transcript.Entry turn : transcript.turns()) {
                out.writeInt(turn.id());
                out.writeLong(transcript.changedAt() - turn.at());
                out.writeBoolean(turn.continues());
                write(out, turn.messages());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Packed(packed.toByteArray());
    }

    Transcript unpack() {
        if (bytes.length == 0) {
            return Transcript.empty(0);
        }
        var deflated = new ByteArrayInputStream(bytes, Long.BYTES, bytes.length - Long.BYTES);
        try (var in = new DataInputStream(new BufferedInputStream(new InflaterInputStream(deflated)))) {
            Api api = Api.valueOf(in.readUTF());
            long changedAt = in.readLong();
            long windowMillis = in.readLong();
            byte[] system = read(in);
            List<Transcript.Entry> turns = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                turns.add(new Transcript.Entry(in.readInt(), changedAt - in.readLong(), in.readBoolean(), read(in)));
            }
            return new Transcript(api, changedAt, windowMillis, system, turns);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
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
