package io.olc.config.source;

import io.olc.config.ConfigException;
import io.olc.config.Problem;
import io.olc.config.yaml.PastedText;
import io.olc.model.settings.GatewayConfig;
import io.olc.tenant.ListedKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The keys of {@code keys-file}, followed apart from the main file. A mistake in it never holds up a revocation: unlike
 * the main file, it is applied as far as it can be read.
 */
public final class KeysFile {
    private static final Logger log = LoggerFactory.getLogger(KeysFile.class);
    private static final int MAX_LOGGED_PROBLEMS = 20;

    private final FileSource source;
    private SourceContents lastSeen = new SourceContents();
    private KeyList read;
    private boolean changeSeen;
    private GatewayConfig config;
    private volatile Map<String, ListedKey> keys = Map.of();
    private volatile List<Problem> problems = List.of();
    private List<Problem> unmet = List.of();

    /**
     * Has no keys until {@link #follow} is called.
     *
     * @throws ConfigException if the file cannot be read as a list
     */
    public KeysFile(Path path, GatewayConfig config) {
        this.source = new FileSource(path);
        this.config = config;
        this.read = KeyList.parse(source.name(), text());
    }

    /** @throws ConfigException with every problem of the keys file that the configuration names, if it names one */
    public static void check(GatewayConfig config, boolean mayBeMissing) {
        Path path = config.identity().keysFile();
        if (path != null && !(mayBeMissing && Files.notExists(path))) {
            KeyList list = new KeysFile(path, config).read.under(config, path.toString());
            // A bad entry would make a second error of each rule that names it.
            List<Problem> found =
                    list.problems().isEmpty() ? list.unmetReferences(config, path.toString()) : list.problems();
            if (!found.isEmpty()) {
                throw new ConfigException(found);
            }
        }
    }

    public Path path() {
        return source.path();
    }

    /** Those in force, by hash. */
    public Map<String, ListedKey> keys() {
        return keys;
    }

    public List<Problem> problems() {
        return problems;
    }

    /** Holds the entries to this main file from now on. */
    public synchronized void follow(GatewayConfig next) {
        config = next;
        publish(false);
    }

    /** Blocks on reading. A change counts once two polls in a row see the same bytes. */
    public synchronized void poll() {
        if (!lastSeen.isCurrent()) {
            lastSeen = new SourceContents();
            lastSeen.note(source);
            changeSeen = true;
        } else if (changeSeen) {
            changeSeen = false;
            read = load();
            publish(true);
        }
    }

    private KeyList load() {
        String text = null;
        try {
            text = text();
            // Parsing a large file takes seconds on a busy machine, which a revocation does not wait for.
            Map<String, ListedKey> kept = new HashMap<>(keys);
            kept.keySet().retainAll(KeyList.possibleHashes(text));
            keys = kept;
            return KeyList.parse(source.name(), text);
        } catch (ConfigException e) {
            return text == null ? new KeyList(read.entries(), e.problems()) : read.stillIn(text, e.problems());
        }
    }

    private String text() {
        try {
            return PastedText.tidy(lastSeen.text(source));
        } catch (IOException e) {
            throw new ConfigException(source.name(), 0, String.valueOf(e.getMessage()));
        }
    }

    private void publish(boolean fileChanged) {
        KeyList list = read.under(config, source.name());
        Map<String, ListedKey> next = list.entries().entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().key()));
        List<Problem> found = list.problems();
        boolean changed = fileChanged || !next.equals(keys) || !found.equals(problems);
        keys = next;
        problems = found;
        if (changed && found.isEmpty()) {
            log.info("{} is in force (keys: {})", source.name(), next.size());
        } else if (changed) {
            log.error(
                    "{} is applied only as far as it can be read (keys in force: {}, errors: {}):\n{}",
                    source.name(),
                    next.size(),
                    found.size(),
                    firstOf(found));
        }
        List<Problem> nowUnmet = list.unmetReferences(config, source.name());
        if (!nowUnmet.isEmpty() && !nowUnmet.equals(unmet)) {
            log.warn("These match nobody:\n{}", firstOf(nowUnmet));
        }
        unmet = nowUnmet;
    }

    private static String firstOf(List<Problem> found) {
        return found.stream().limit(MAX_LOGGED_PROBLEMS).map(Problem::toString).collect(Collectors.joining("\n"));
    }
}
