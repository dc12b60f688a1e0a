package io.olc.replay;

import static java.util.Objects.requireNonNull;

import io.olc.usage.Outcome;
import io.olc.usage.UsageRecord;
import io.olc.usage.log.RecordReader;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Puts records into the order in which their calls were decided, and drops repeats. What does not fit in memory waits
 * in temporary files, since logs may come in any order and a call may run for hours.
 */
final class SortedLog implements Closeable {
    private static final int BUFFER_BYTES = 1 << 15;
    private static final int OVERHEAD_BYTES = 80;
    private static final int MAX_CALLS_A_MILLISECOND = 100_000;

    /** A start and a duration are both rounded down, so their sum can be this much too early. */
    private static final long ROUNDING_MILLIS = 2;

    /** Within a millisecond, a call that was refused came after those that took its room. */
    private static final Comparator<Entry> ORDER = Comparator.<Entry>comparingLong(entry -> entry.decidedAt)
            .thenComparing(entry -> entry.stopped)
            .thenComparingLong(entry -> entry.position);

    private static final class Entry {
        long decidedAt;
        boolean stopped;
        long position;
        long end;
        byte[] json = {};

        void write(DataOutputStream out) throws IOException {
            out.writeLong(decidedAt);
            out.writeBoolean(stopped);
            out.writeLong(position);
            out.writeLong(end);
            out.writeInt(json.length);
            out.write(json);
        }

        static Entry read(DataInputStream in) {
            try {
                var entry = new Entry();
                entry.decidedAt = in.readLong();
                entry.stopped = in.readBoolean();
                entry.position = in.readLong();
                entry.end = in.readLong();
                entry.json = in.readNBytes(in.readInt());
                return entry;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private record Head(Entry entry, Iterator<Entry> rest) {}

    private final long batchBytes;
    private final List<FileChannel> files = new ArrayList<>();
    private final List<Iterator<Entry>> runs = new ArrayList<>();
    private final List<Entry> batch = new ArrayList<>();
    private long bytes;
    private long added;
    private long lastEnd;
    private long repeats;

    SortedLog(long batchBytes) {
        this.batchBytes = batchBytes;
    }

    /** @throws UncheckedIOException if a temporary file cannot be written */
    void add(UsageRecord record, byte[] line, int start) {
        var entry = new Entry();
        entry.decidedAt = PastCall.decidedAtMillis(record);
        entry.stopped = record.outcome() == Outcome.REFUSED || record.shadowRefusal() != null;
        entry.position = added++;
        long end = Math.max(entry.decidedAt, record.startMillis() + record.durationNanos() / 1_000_000);
        // No call ended before the one that was written ahead of it.
        lastEnd = end < lastEnd && end >= lastEnd - ROUNDING_MILLIS ? lastEnd : end;
        entry.end = lastEnd;
        entry.json = start == 0 ? line : Arrays.copyOfRange(line, start, line.length);
        batch.add(entry);
        bytes += entry.json.length + OVERHEAD_BYTES;
        if (bytes >= batchBytes) {
            try {
                spill();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void spill() throws IOException {
        batch.sort(ORDER);
        FileChannel file = FileChannel.open(
                Files.createTempFile("olc-replay-", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        files.add(file);
        var deflater = new Deflater(Deflater.BEST_SPEED);
        var packed = new DeflaterOutputStream(Channels.newOutputStream(file), deflater, BUFFER_BYTES);
        var out = new DataOutputStream(new BufferedOutputStream(packed, BUFFER_BYTES));
        for (Entry entry : batch) {
            entry.write(out);
        }
        out.flush();
        packed.finish();
        deflater.end();
        var in = new DataInputStream(
                new BufferedInputStream(new InflaterInputStream(Channels.newInputStream(file.position(0)))));
        runs.add(Stream.generate(() -> Entry.read(in)).limit(batch.size()).iterator());
        batch.clear();
        bytes = 0;
    }

    /** Only once, when all have been added. */
    void drainTo(Consumer<PastCall> listener) {
        batch.sort(ORDER);
        runs.add(batch.iterator());
        Queue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::entry, ORDER));
        runs.forEach(run -> advance(run, heads));
        RecordReader reader = RecordReader.whole();
        Set<String> idsNow = new HashSet<>();
        long now = Long.MIN_VALUE;
        for (Head head; (head = heads.poll()) != null; advance(head.rest, heads)) {
            Entry entry = head.entry;
            if (entry.decidedAt != now || idsNow.size() == MAX_CALLS_A_MILLISECOND) {
                now = entry.decidedAt;
                idsNow = new HashSet<>();
            }
            UsageRecord record = requireNonNull(reader.read(entry.json, 0, entry.json.length));
            if (idsNow.add(record.requestId())) {
                listener.accept(new PastCall(record, entry.position, entry.end));
            } else {
                repeats++;
            }
        }
    }

    private static void advance(Iterator<Entry> run, Queue<Head> heads) {
        if (run.hasNext()) {
            heads.add(new Head(run.next(), run));
        }
    }

    long repeats() {
        return repeats;
    }

    @Override
    public void close() throws IOException {
        for (FileChannel file : files) {
            file.close();
        }
    }
}
