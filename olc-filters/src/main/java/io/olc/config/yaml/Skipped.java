package io.olc.config.yaml;

/** Gives up on one value, whose problem is on record or whose secret is excused, so that the rest can be read. */
public final class Skipped extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Skipped() {
        super(null, null, false, false);
    }
}
