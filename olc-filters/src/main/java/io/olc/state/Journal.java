package io.olc.state;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Saves one {@link Durable} in two files. They are written one after the other, so a crash can tear only one. */
final class Journal {
    private static final long MIN_BYTES_TO_COMPACT = 4 << 20;

    private final Durable state;
    private final List<JournalFile> copies;
    private long sequence;
    private long compactAtBytes;
    private boolean appendable;
    private boolean closed;

    Journal(Path directory, String name, Durable state) {
        this.state = state;
        this.copies = List.of(
                new JournalFile(directory.resolve(name + ".a")), new JournalFile(directory.resolve(name + ".b")));
    }

    /** Reads the newest whole copy. Fails if there are copies but none is whole: to start empty would grant anew. */
    void load() throws IOException {
        JournalFile newest = null;
        JournalFile.Header newestHeader = null;
        for (JournalFile copy : copies) {
            JournalFile.Header header = copy.verify();
            if (header != null && (newestHeader == null || header.sequence() > newestHeader.sequence())) {
                newest = copy;
                newestHeader = header;
            }
        }
        if (newest != null && newestHeader != null) {
            sequence = newestHeader.sequence();
            newest.replay(newestHeader, state);
        } else if (copies.stream().anyMatch(copy -> Files.exists(copy.path()))) {
            throw new IOException("neither " + copies.get(0).path() + " nor "
                    + copies.get(1).path() + " is whole. Restore one from a backup, or delete both to start from zero");
        }
    }

    /** Waits for a running save and allows no more, so that another gateway can take the files. */
    synchronized void close() {
        closed = true;
    }

    /** False once it is closed. */
    synchronized boolean save() throws IOException {
        if (closed) {
            return false;
        }
        boolean append = appendable && copies.get(0).length() < compactAtBytes;
        // After a failure the changes are no longer known, so the next save writes everything.
        appendable = false;
        if (!append || !appendChanges()) {
            copies.get(0).replace(++sequence, state::writeAll);
            copies.get(1).replace(++sequence, copies.get(0)::copyEntriesTo);
            compactAtBytes = Math.max(MIN_BYTES_TO_COMPACT, 3 * copies.get(0).length());
        }
        appendable = true;
        return true;
    }

    private boolean appendChanges() throws IOException {
        ByteArrayOutputStream changes = new ByteArrayOutputStream();
        if (!state.writeChanges(new DataOutputStream(changes))) {
            return false;
        }
        if (changes.size() > 0) {
            for (JournalFile copy : copies) {
                copy.append(++sequence, changes::writeTo);
            }
        }
        return true;
    }
}
