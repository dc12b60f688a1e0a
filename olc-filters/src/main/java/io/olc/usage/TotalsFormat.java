package io.olc.usage;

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
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** A {@link Total} as bytes, as it is in {@code state-dir}. */
final class TotalsFormat {
    /** In place of a day, says that the entry starts with the model behind an alias. */
    private static final long SERVED_MODEL_FOLLOWS = Long.MIN_VALUE;

    /** The counts that every entry has. Each later one that is not 0 comes first, behind a mark of its own. */
    private static final int FIXED_COUNTS = 7;

    private TotalsFormat() {}

    static Total read(DataInput in) throws IOException {
        long[] counts = new long[Amounts.COUNTS];
        long first = in.readLong();
        for (int i = FIXED_COUNTS; i < Amounts.COUNTS; i++) {
            if (first == markOf(i)) {
                counts[i] = in.readLong();
                first = in.readLong();
            }
        }
        String servedModel = first == SERVED_MODEL_FOLLOWS ? in.readUTF() : null;
        LocalDate day = LocalDate.ofEpochDay(servedModel == null ? first : in.readLong());
        String tenant = in.readUTF();
        String model = in.readUTF();
        for (int i = 0; i < FIXED_COUNTS; i++) {
            counts[i] = in.readLong();
        }
        return Total.of(day, tenant, model, servedModel == null ? model : servedModel, counts);
    }

    static void write(List<Total> totals, DataOutput out) throws IOException {
        for (Total total : totals) {
            long[] counts = total.amounts().counts();
            for (int i = FIXED_COUNTS; i < Amounts.COUNTS; i++) {
                if (counts[i] != 0) {
                    out.writeLong(markOf(i));
                    out.writeLong(counts[i]);
                }
            }
            if (total.servedByAnother()) {
                out.writeLong(SERVED_MODEL_FOLLOWS);
                out.writeUTF(total.servedModel());
            }
            out.writeLong(total.day().toEpochDay());
            out.writeUTF(total.tenant());
            out.writeUTF(total.model());
            for (int i = 0; i < FIXED_COUNTS; i++) {
                out.writeLong(counts[i]);
            }
        }
    }

    private static long markOf(int count) {
        return SERVED_MODEL_FOLLOWS + 1 + count - FIXED_COUNTS;
    }

    static byte[] deflate(List<Total> totals) {
        var bytes = new ByteArrayOutputStream();
        try (var out = new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(bytes)))) {
            out.writeInt(totals.size());
            write(totals, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static List<Total> inflate(byte[] deflated) {
        try (var in = new DataInputStream(
                new BufferedInputStream(new InflaterInputStream(new ByteArrayInputStream(deflated))))) {
            List<Total> totals = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                totals.add(read(in));
            }
            return totals;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
