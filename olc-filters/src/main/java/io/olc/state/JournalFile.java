package io.olc.state;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * One copy of a journal: a header, then entries. The header is rewritten after each append with the entries' length and
 * checksum, so a torn append is ignored and a file that has lost anything is known to be damaged. The header ends
 * with a checksum of its own, since zeros there would otherwise describe a whole and empty journal.
 */
final class JournalFile {
    private static final int MAGIC = 0x4f4c4353; // "OLCS"
    private static final int VERSION = 1;
    private static final int HEADER_BYTES = 32;
    private static final int BUFFER_BYTES = 1 << 16;

    interface Entries {
        void writeTo(DataOutputStream out) throws IOException;
    }

    /** The higher the sequence, the newer the copy. */
    record Header(long sequence, long length, int checksum) {}

    private final Path path;
    private final CRC32 checksum = new CRC32();
    private long length;

    JournalFile(Path path) {
        this.path = path;
    }

    Path path() {
        return path;
    }

    long length() {
        return length;
    }

    /** The header, or null if the file is missing or damaged. */
    @Nullable
    Header verify() throws IOException {
        if (!Files.exists(path) || Files.size(path) < HEADER_BYTES) {
            return null;
        }
        try (DataInputStream in = open()) {
            ByteBuffer fields = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES));
            if (fields.getInt() != MAGIC || fields.getInt(HEADER_BYTES - Integer.BYTES) != checksumOf(fields)) {
                return null;
            }
            int version = fields.getInt();
            if (version != VERSION) {
                throw new IOException(path + " has format version " + version + "; this gateway reads " + VERSION);
            }
            Header header = new Header(fields.getLong(), fields.getLong(), fields.getInt());
            if (header.length() < 0 || header.length() > Files.size(path) - HEADER_BYTES) {
                return null;
            }
            CheckedInputStream entries = new CheckedInputStream(in, new CRC32());
            entries.skipNBytes(header.length());
            return (int) entries.getChecksum().getValue() == header.checksum() ? header : null;
        }
    }

    private static int checksumOf(ByteBuffer header) {
        CRC32 sum = new CRC32();
        sum.update(header.slice(0, HEADER_BYTES - Integer.BYTES));
        return (int) sum.getValue();
    }

    void replay(Header header, Durable into) throws IOException {
        long tornBytes = Files.size(path) - HEADER_BYTES - header.length();
        try (DataInputStream in = open()) {
            in.skipNBytes(HEADER_BYTES);
            while (in.available() > tornBytes) {
                into.readEntry(in);
            }
        }
    }

    /** Those that it has just written. */
    void copyEntriesTo(DataOutputStream out) throws IOException {
        try (FileChannel file = FileChannel.open(path, READ)) {
            if (Channels.newInputStream(file.position(HEADER_BYTES)).transferTo(out) != length) {
                throw changedElsewhere();
            }
        }
    }

    private IOException changedElsewhere() {
        return new IOException(path + " was changed by something else");
    }

    /** Valid only after a {@link #replace} and appends that all succeeded. */
    void append(long sequence, Entries entries) throws IOException {
        try (FileChannel file = FileChannel.open(path, WRITE)) {
            if (file.size() != HEADER_BYTES + length) {
                throw changedElsewhere();
            }
            write(file, sequence, entries);
        }
    }

    void replace(long sequence, Entries entries) throws IOException {
        checksum.reset();
        length = 0;
        Path draft = path.resolveSibling(path.getFileName() + ".tmp");
        try (FileChannel file = FileChannel.open(draft, CREATE, TRUNCATE_EXISTING, WRITE)) {
            write(file, sequence, entries);
        } catch (IOException e) {
            // Half a draft would take the last of the disk from the other states and the usage log.
            if (Files.isRegularFile(draft)) {
                Files.delete(draft);
            }
            throw e;
        }
        Files.move(draft, path, ATOMIC_MOVE);
        try (FileChannel directory = FileChannel.open(path.getParent(), READ)) {
            directory.force(true);
        }
    }

    private void write(FileChannel file, long sequence, Entries entries) throws IOException {
        file.position(HEADER_BYTES + length);
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(
                new CheckedOutputStream(Channels.newOutputStream(file), checksum), BUFFER_BYTES));
        entries.writeTo(out);
        out.flush();
        length = file.position() - HEADER_BYTES;
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).putInt(MAGIC).putInt(VERSION);
        header.putLong(sequence).putLong(length).putInt((int) checksum.getValue());
        header.putInt(checksumOf(header));
        file.write(header.flip(), 0);
        file.force(false);
    }

    private DataInputStream open() throws IOException {
        return new DataInputStream(new BufferedInputStream(Files.newInputStream(path), BUFFER_BYTES));
    }
}
