package io.olc.state;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The directory that one gateway keeps its state in. Every method blocks on the disk. */
public final class StateDirectory implements Closeable {
    private static final Logger log = LoggerFactory.getLogger(StateDirectory.class);

    private final Path directory;
    private final FileChannel lockFile;
    private final Map<String, Journal> journals = new HashMap<>();
    private final Set<String> failing = ConcurrentHashMap.newKeySet();

    private StateDirectory(Path directory) throws IOException {
        this.directory = directory;
        this.lockFile = FileChannel.open(directory.resolve("lock"), CREATE, WRITE);
    }

    /** Fills each state from the files of its name. A disk that takes no more is only {@link #failing}. */
    public static StateDirectory open(Path path, Map<String, Durable> states) throws IOException {
        StateDirectory opened =
                new StateDirectory(Files.createDirectories(path.toAbsolutePath().normalize()));
        try {
            if (!tryLock(opened.lockFile)) {
                throw new IOException("another gateway is using it; give each its own state-dir");
            }
            for (Map.Entry<String, Durable> state : states.entrySet()) {
                Journal journal = new Journal(opened.directory, state.getKey(), state.getValue());
                journal.load();
                opened.journals.put(state.getKey(), journal);
            }
            opened.save();
            return opened;
        } catch (IOException e) {
            opened.lockFile.close();
            throw e;
        }
    }

    private static boolean tryLock(FileChannel file) throws IOException {
        try {
            return file.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    public void save() {
        journals.keySet().forEach(this::save);
    }

    /**
     * Waits for no save of another state. A failure is logged and shown by {@link #failing}; limits go on in memory, and
     * the next save tries again.
     *
     * @return whether the state is now on the disk
     */
    public boolean save(String name) {
        try {
            boolean saved = Objects.requireNonNull(journals.get(name)).save();
            if (failing.remove(name)) {
                log.info("Saving {} to {} works again", name, directory);
            }
            return saved;
        } catch (IOException e) {
            if (failing.add(name)) {
                log.error(
                        "Cannot save {} to {}, so a restart would lose what is new: {}", name, directory, e.toString());
            }
            return false;
        }
    }

    public boolean failing() {
        return !failing.isEmpty();
    }

    @Override
    public void close() throws IOException {
        save();
        journals.values().forEach(Journal::close);
        lockFile.close();
    }
}
