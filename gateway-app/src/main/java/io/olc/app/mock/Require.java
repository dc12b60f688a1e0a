package io.olc.app.mock;

/** Checks on settings. */
public final class Require {
    private Require() {}

    public static void positive(String name, double value) {
        if (!Double.isFinite(value) || value <= 0) {
            throw new IllegalArgumentException(name + " must be a number above 0");
        }
    }
}
