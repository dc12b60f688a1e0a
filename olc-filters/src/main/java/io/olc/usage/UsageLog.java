package io.olc.usage;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.olc.model.Refusal;
import io.olc.model.settings.UsageLogTarget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Queues records for a writer thread, so that a full disk or a blocked reader never stalls a call. */
public final class UsageLog {
    private static final Logger log = LoggerFactory.getLogger(UsageLog.class);

    /** Past this many waiting records, new ones are dropped and counted. A small heap has room for fewer. */
    static final int MAX_WAITING = (int) Math.min(100_000, Runtime.getRuntime().maxMemory() / 4096);

    /** Callers choose the length of some fields, so a record counts once more for each this many characters. */
    private static final int CHARS_PER_RECORD = 512;

    private static final int BATCH = 1000;

    /** Java has no type for ENOSPC and EDQUOT. */
    private static final Pattern DISK_FULL = Pattern.compile("No space left|[Qq]uota exceeded");

    private final Queue<UsageRecord> waiting = new ConcurrentLinkedQueue<>();
    private final AtomicInteger waitingCount = new AtomicInteger();
    private final AtomicLong dropped = new AtomicLong();
    private final RecordJson json = new RecordJson();
    private final ByteArrayOutputStream unwritten = new ByteArrayOutputStream();
    private final Object looking = new Object();
    private final PrintStream stdout;
    private volatile UsageLogTarget target = new UsageLogTarget.Off();
    private volatile int unwrittenRecords;
    private volatile boolean failing;
    private volatile boolean blocked;
    /** Set by each look for a block, and cleared whenever the writer gets anywhere. */
    private boolean stillSinceLook;

    private volatile boolean stdoutFailed;

    public UsageLog(PrintStream stdout) {
        this.stdout = stdout;
    }

    /** @throws IOException if the target is a file that cannot be written, for any cause but a full disk */
    public static void check(UsageLogTarget target) throws IOException {
        if (target instanceof UsageLogTarget.File file) {
            Files.createDirectories(file.path().toAbsolutePath().getParent());
            try {
                open(file.path()).close();
            } catch (FileSystemException e) {
                // A rotation can leave no file, and no room to make one. Records then wait, as they did before.
                if (!DISK_FULL.matcher(String.valueOf(e.getReason())).find()) {
                    throw e;
                }
            }
        }
    }

    public void writeTo(UsageLogTarget next) {
        target = next;
    }

    public void add(UsageRecord record) {
        if (target instanceof UsageLogTarget.Off) {
            return;
        }
        int weight = weight(record);
        if (waitingCount.addAndGet(weight) <= MAX_WAITING) {
            waiting.add(record);
            return;
        }
        waitingCount.addAndGet(-weight);
        if (dropped.getAndIncrement() % MAX_WAITING == 0) {
            log.error("The usage log is too far behind, so new records are being dropped");
        }
    }

    private static int weight(UsageRecord record) {
        Refusal refusal = record.refusal();
        int chars = record.path().length()
                + Objects.requireNonNullElse(record.callerRequestId(), "").length()
                + Objects.requireNonNullElse(record.model(), "").length()
                + (refusal == null ? 0 : refusal.message().length());
        for (String value : record.tags().values()) {
            chars += value.length();
        }
        return 1 + chars / CHARS_PER_RECORD;
    }

    /** Records that found the queue full, or went to a standard output that has reported an error. */
    public long dropped() {
        return dropped.get();
    }

    /** Whether records cannot be written, or the write is blocked. */
    public boolean failing() {
        return failing || blocked || (stdoutFailed && target instanceof UsageLogTarget.Stdout);
    }

    /** A blocked writer cannot report itself. This does, if it has written nothing since the last look. */
    public void lookForBlock() {
        synchronized (looking) {
            boolean writing = unwrittenRecords > 0;
            if (writing && stillSinceLook && !failing()) {
                log.error("Writing the usage log is blocked, by its reader or its disk; records wait in memory");
                blocked = true;
            }
            stillSinceLook = writing;
        }
    }

    /** For the end of the process. */
    public void reportUnwritten() {
        int lost = unwrittenRecords + waiting.size();
        if (lost > 0) {
            log.error("Stopping with up to {} usage records unwritten", lost);
        }
    }

    /** Writes what is waiting, and blocks while it does. A batch that a file refuses is kept for the next call. */
    public synchronized void flush() {
        try {
            while (unwritten.size() > 0 || encodeBatch()) {
                write();
                unwritten.reset();
                wrote();
            }
        } catch (IOException e) {
            if (!failing) {
                log.error("Cannot write the usage log; records wait in memory: {}", e.toString());
            }
            failing = true;
        }
    }

    private void wrote() {
        synchronized (looking) {
            if (failing || blocked) {
                log.info("Writing the usage log works again");
            }
            unwrittenRecords = 0;
            stillSinceLook = false;
            blocked = false;
            failing = false;
        }
    }

    private boolean encodeBatch() {
        List<UsageRecord> batch = new ArrayList<>();
        for (UsageRecord record; batch.size() < BATCH && (record = waiting.poll()) != null; ) {
            batch.add(record);
            waitingCount.addAndGet(-weight(record));
        }
        if (batch.isEmpty()) {
            return false;
        }
        unwrittenRecords = batch.size();
        json.write(batch, unwritten);
        return true;
    }

    private void write() throws IOException {
        UsageLogTarget current = target;
        if (current instanceof UsageLogTarget.File file) {
            append(file.path());
        } else if (current instanceof UsageLogTarget.Stdout) {
            print();
        }
    }

    // Never twice: a PrintStream's error is for ever, so a retry would repeat the batch without end.
    private void print() throws IOException {
        unwritten.writeTo(stdout);
        if (stdout.checkError()) {
            dropped.addAndGet(unwrittenRecords);
            if (!stdoutFailed) {
                log.error("Standard output is closed or full, so usage records may be lost");
            }
            stdoutFailed = true;
        }
    }

    // Opened for each batch, so that a rotated file is followed with no signal.
    private void append(Path path) throws IOException {
        try (FileChannel file = open(path)) {
            long before = file.size();
            try {
                unwritten.writeTo(Channels.newOutputStream(file));
            } catch (IOException e) {
                // The batch will be written again, and half of it left here would be billed twice.
                file.truncate(before);
                throw e;
            }
        }
    }

    private static FileChannel open(Path path) throws IOException {
        return FileChannel.open(path, CREATE, APPEND);
    }
}
