package io.olc.config.section;

import io.olc.config.yaml.Quantities;
import io.olc.config.yaml.Scalars;
import io.olc.config.yaml.Section;
import io.olc.config.yaml.Value;
import io.olc.model.settings.SessionConfig;
import io.olc.model.settings.SessionConfig.History;
import io.olc.model.settings.WindowConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads {@code sessions}, once the tags have been read. */
public final class SessionsReader {
    private static final long DEFAULT_WINDOW_MILLIS = Duration.ofMinutes(5).toMillis();
    private static final long DEFAULT_TTL_MILLIS = Duration.ofHours(1).toMillis();
    private static final long DEFAULT_SHRINK_ABOVE = 50;
    private static final History DEFAULT_HISTORY = new History(1L << 20, 256L << 20, false);
    private static final String SHOWS_KEYS = "would show callers' API keys as session ids";

    private final Matchers matchers;
    private final TagsReader tags;

    public SessionsReader(Declared declared, TagsReader tags) {
        this.matchers = new Matchers(declared);
        this.tags = tags;
    }

    public SessionConfig read(Value value) {
        Section sessions = value.section(
                "header",
                "tag",
                "match",
                "window",
                "messages",
                "tokens",
                "shrink-above",
                "min-window",
                "max-window",
                "grow-after",
                "ttl",
                "history");
        if (sessions.has("header") || sessions.has("tag")) {
            sessions.oneOf(List.of("header", "tag"));
        }
        Optional<String> tag = sessions.get("tag", name -> tags.withoutCredentials(name, SHOWS_KEYS));
        Optional<String> header = sessions.get("header", SessionsReader::header);
        Optional<Long> messages = sessions.get("messages", SessionsReader::calls);
        return new SessionConfig(
                header.orElse(null),
                tag.orElse(null),
                sessions.get("match", matchers::byTag).orElse(Map.of()),
                window(sessions, messages),
                messages.orElse(SessionConfig.DEFAULT_MESSAGES),
                sessions.get("tokens", Quantities::count).orElse(null),
                sessions.get("history", SessionsReader::history)
                        .flatMap(kept -> kept)
                        .orElse(null));
    }

    private static String header(Value value) {
        String name = Scalars.headerName(value);
        if (TagsReader.isCredentialHeader(name)) {
            throw value.fail(value.shown() + " " + SHOWS_KEYS);
        }
        return name;
    }

    private static long calls(Value value) {
        long calls = Quantities.count(value);
        if (calls > SessionConfig.MAX_MESSAGES) {
            throw value.isNot("a whole number from 1 to " + SessionConfig.MAX_MESSAGES);
        }
        return calls;
    }

    private static WindowConfig window(Section sessions, Optional<Long> messages) {
        Optional<Long> known = sessions.has("window") ? millis(sessions, "window") : Optional.of(DEFAULT_WINDOW_MILLIS);
        Optional<Long> min = millis(sessions, "min-window");
        Optional<Long> max = millis(sessions, "max-window");
        Optional<Long> ttl = millis(sessions, "ttl");
        known.ifPresent(window -> {
            if (min.orElse(window) > window) {
                sessions.forbid("min-window", "must not be longer than window");
            }
            if (max.orElse(window) < window) {
                sessions.forbid("max-window", "must not be shorter than window");
            }
            if (ttl.orElse(window) < window) {
                sessions.forbid("ttl", "must not be shorter than window, or calls would be forgotten while they count");
            }
        });
        long window = known.orElse(DEFAULT_WINDOW_MILLIS);
        long ttlMillis = ttl.orElse(Math.max(DEFAULT_TTL_MILLIS, window));
        if (Stream.of("shrink-above", "min-window", "max-window", "grow-after").noneMatch(sessions::has)) {
            return new WindowConfig(window, WindowConfig.NEVER_SHRINKS, window, window, window, ttlMillis);
        }
        return new WindowConfig(
                window,
                sessions.get("shrink-above", SessionsReader::calls)
                        .or(() -> messages.map(limit -> Math.max(1, limit / 2)))
                        .orElse(DEFAULT_SHRINK_ABOVE),
                min.orElse(Math.max(1, window / 5)),
                max.orElse(window * 6),
                millis(sessions, "grow-after").orElse(Math.max(1, window * 2 / 5)),
                ttlMillis);
    }

    private static Optional<Long> millis(Section sessions, String key) {
        return sessions.get(key, Quantities::duration).map(Duration::toMillis);
    }

    private static Optional<History> history(Value value) {
        if (!value.isMapping()) {
            return Scalars.bool(value) ? Optional.of(DEFAULT_HISTORY) : Optional.empty();
        }
        Section history = value.section("max-size", "max-tenant-size", "on-failure");
        Optional<Long> size = history.get("max-size", bytes -> Quantities.size(bytes, 16L << 20, "16MiB"));
        long tenantSize = history.get("max-tenant-size", bytes -> Quantities.size(bytes, 1L << 40, "1024GiB"))
                .orElse(DEFAULT_HISTORY.maxTenantBytes());
        if (size.orElse(0L) > tenantSize) {
            history.forbid("max-tenant-size", "must not be less than max-size");
        }
        return Optional.of(new History(
                size.orElse(Math.min(DEFAULT_HISTORY.maxBytes(), tenantSize)),
                tenantSize,
                history.get(
                                "on-failure",
                                word -> Scalars.word(word, List.of("deny", "local"))
                                        .equals("local"))
                        .orElse(DEFAULT_HISTORY.localOnFailure())));
    }
}
