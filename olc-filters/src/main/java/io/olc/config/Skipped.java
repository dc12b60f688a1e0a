package io.olc.config;

/** Gives up on one value, whose problem is on record or whose secret is excused, so that the rest can be read. */
final class Skipped extends RuntimeException {
    private static final long serialVersionUID = 1;

    Skipped() {
        super(null, null, false, false);
    }
}
