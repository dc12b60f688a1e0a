package io.olc.bench.overhead;

import io.olc.bench.rig.Child;
import io.olc.bench.rig.TokenTotals;
import java.io.IOException;
import java.net.URI;

/** A running peer. */
public interface Proxy {
    URI url();

    Child process();

    /** Hears what the backend served through it. One that meters fails if it charged anything else. */
    default void served(TokenTotals tokens) throws IOException, InterruptedException {}
}
