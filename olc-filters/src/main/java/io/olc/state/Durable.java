package io.olc.state;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** State that is saved as a series of entries, of which a later one replaces an earlier one with the same key. */
public interface Durable {
    void readEntry(DataInput in) throws IOException;

    /** Writes an entry for whatever has changed since the last call. False if that is no longer known. */
    boolean writeChanges(DataOutput out) throws IOException;

    void writeAll(DataOutput out) throws IOException;
}
