package io.olc.config.source;

import io.olc.config.ConfigException;
import io.olc.config.ConfigReader;
import io.olc.config.ConfigSource;
import io.olc.config.Problem;
import io.olc.model.settings.GatewayConfig;
import io.olc.model.settings.RedisConfig;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.lang3.time.StopWatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies changes to the file and to the files that it names. A change counts once two polls in a row see the same
 * bytes, so that a file caught in the middle of a write is not applied.
 */
public final class ConfigWatcher {
    private static final Logger log = LoggerFactory.getLogger(ConfigWatcher.class);

    private final ConfigSource source;
    private final ConfigReader reader;
    private final Consumer<GatewayConfig> apply;

    private volatile GatewayConfig current;
    private volatile List<Problem> problems = List.of();
    private final Set<String> awaitingRestart = new ConcurrentSkipListSet<>();
    private @Nullable SourceContents lastSeen;
    private @Nullable Runnable onceConfirmed;

    /** {@code apply} may refuse a file by throwing {@link ConfigException}, and must then have changed nothing. */
    public ConfigWatcher(
            ConfigSource source, ConfigReader reader, GatewayConfig initial, Consumer<GatewayConfig> apply) {
        this.source = source;
        this.reader = reader;
        this.current = initial;
        this.apply = apply;
    }

    /** Blocks on reading, and never throws. While nothing changes it only compares bytes. */
    public synchronized void poll() {
        try {
            if (lastSeen == null || !lastSeen.isCurrent()) {
                load();
            } else if (onceConfirmed != null) {
                Runnable confirmed = onceConfirmed;
                onceConfirmed = null;
                confirmed.run();
            }
        } catch (ConfigException e) {
            reject(e.problems(), null);
        } catch (RuntimeException e) {
            lastSeen = null; // The fault is not the file's, so try again.
            reject(
                    List.of(new Problem(
                            source.name(),
                            0,
                            "reloading failed: " + e.getClass().getName())),
                    e);
        }
    }

    /** False while the file on disk is one that was refused. */
    public boolean valid() {
        return problems.isEmpty();
    }

    /** What is in force. */
    public GatewayConfig current() {
        return current;
    }

    public List<Problem> problems() {
        return problems;
    }

    /** The settings whose edits are not in force until a restart. */
    public List<String> awaitingRestart() {
        return List.copyOf(awaitingRestart);
    }

    private void load() {
        SourceContents seen = new SourceContents();
        lastSeen = seen;
        try {
            StopWatch work = StopWatch.createStarted();
            GatewayConfig next = reader.read(source, seen);
            work.suspend();
            onceConfirmed = () -> {
                try {
                    adopt(next, work);
                } catch (ConfigException e) {
                    refuse(e, seen);
                }
            };
        } catch (ConfigException e) {
            onceConfirmed = () -> refuse(e, seen);
        }
    }

    /** A mistake elsewhere in the file must not keep a leaked key alive. */
    private void refuse(ConfigException why, SourceContents seen) {
        GatewayConfig left = reader.revocations(source, seen)
                .map(revoked -> revoked.from(current))
                .orElse(current);
        if (!left.equals(current)) {
            apply.accept(left);
            current = left;
        }
        reject(why.problems(), null);
    }

    private void adopt(GatewayConfig file, StopWatch work) {
        work.resume();
        if (file.open() && !current.open()) {
            throw new ConfigException(
                    source.name(),
                    0,
                    "removing " + (current.tenants().isEmpty() ? "keys-file or jwt" : "every tenant")
                            + " lets anyone in without a key, so it needs a restart");
        }
        if (file.tenants().isEmpty() && !current.tenants().isEmpty()) {
            throw new ConfigException(
                    source.name(),
                    0,
                    "removing every tenant lets in any tenant that keys-file or a token names, so it needs a restart");
        }
        if (file.redis() == null && current.redis() != null) {
            throw new ConfigException(
                    source.name(), 0, "removing redis starts every shared counter afresh, so it needs a restart");
        }
        awaitingRestart.clear();
        GatewayConfig next = withStartupSettings(file);
        boolean changed = !next.equals(current);
        if (changed) {
            apply.accept(next);
            current = next;
        }
        if (changed || !valid()) {
            log.info(
                    "{} is in force (hash {}) after {} ms of work",
                    source.name(),
                    next.hash(),
                    work.getDuration().toMillis());
        }
        problems = List.of();
    }

    private GatewayConfig withStartupSettings(GatewayConfig file) {
        return new GatewayConfig(
                file.source(),
                file.hash(),
                kept("listen", GatewayConfig::listen, file),
                kept("admin.listen", GatewayConfig::adminListen, file),
                file.adminToken(),
                file.mode(),
                file.timeZone(),
                kept("state-dir", GatewayConfig::stateDir, file),
                file.usageLog(),
                file.trustedProxies(),
                file.maxBodyBytes(),
                kept("drain", GatewayConfig::drain, file),
                file.pools(),
                file.aliases(),
                file.routes(),
                file.tenants(),
                file.tags(),
                file.recordTags(),
                file.rules(),
                redisOf(file),
                file.sessions(),
                file.identity(),
                (file.tls() == null) == (current.tls() == null) ? file.tls() : kept("tls", GatewayConfig::tls, file),
                file.corsOrigins(),
                kept("tracing", GatewayConfig::tracing, file),
                file.prices(),
                file.notifyUrl());
    }

    /** The number of replicas follows the file, so that scaling needs no restart. */
    private @Nullable RedisConfig redisOf(GatewayConfig file) {
        RedisConfig wanted = file.redis();
        return kept(
                "redis",
                config -> {
                    RedisConfig redis = config.redis();
                    return redis == null || wanted == null ? redis : redis.withReplicas(wanted.replicas());
                },
                file);
    }

    private <T extends @Nullable Object> T kept(String key, Function<GatewayConfig, T> setting, GatewayConfig file) {
        T running = setting.apply(current);
        if (!Objects.equals(running, setting.apply(file))) {
            log.warn("{}: a change to {} needs a restart; it keeps its old value until then", source.name(), key);
            awaitingRestart.add(key);
        }
        return running;
    }

    private void reject(List<Problem> found, @Nullable Throwable cause) {
        if (!found.equals(problems)) {
            log.atError()
                    .setCause(cause)
                    .log(
                            "{} was not reloaded; the last good file (hash {}) stays in force:\n{}",
                            source.name(),
                            current.hash(),
                            new ConfigException(found).getMessage());
        }
        problems = found;
    }
}
