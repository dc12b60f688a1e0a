package io.olc.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.stream.Collectors;

/** A Lua script and the digest that Redis caches it by. */
public final class Script {
    private final String source;
    private final String sha;

    private Script(String source) {
        this.source = source;
        this.sha = Base16.digest(source.getBytes(UTF_8));
    }

    /** Joins files of {@code io/olc/lua/} in order, since a script in Redis cannot import another. */
    public static Script of(String... resourceNames) {
        return new Script(Arrays.stream(resourceNames).map(Script::read).collect(Collectors.joining("\n")));
    }

    public static Script ofSource(String lua) {
        return new Script(lua);
    }

    public String source() {
        return source;
    }

    String sha() {
        return sha;
    }

    private static String read(String name) {
        try (InputStream in = Script.class.getResourceAsStream("/io/olc/lua/" + name)) {
            if (in == null) {
                throw new IllegalArgumentException("No script is named " + name);
            }
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
