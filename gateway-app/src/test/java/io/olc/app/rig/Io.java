package io.olc.app.rig;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Keeps checked exceptions out of tests' lambdas. */
public final class Io {
    public interface Action {
        void run() throws IOException;
    }

    public interface Source<T> {
        T get() throws IOException;
    }

    private Io() {}

    public static void run(Action action) {
        get(() -> {
            action.run();
            return action;
        });
    }

    public static <T> T get(Source<T> source) {
        try {
            return source.get();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
