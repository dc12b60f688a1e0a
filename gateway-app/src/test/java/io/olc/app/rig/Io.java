package io.olc.app.rig;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Keeps checked exceptions out of tests' lambdas. */
final class Io {
    interface Action {
        void run() throws IOException;
    }

    interface Source<T> {
        T get() throws IOException;
    }

    private Io() {}

    static void run(Action action) {
        get(() -> {
            action.run();
            return action;
        });
    }

    static <T> T get(Source<T> source) {
        try {
            return source.get();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
