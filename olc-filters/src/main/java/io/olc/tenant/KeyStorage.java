package io.olc.tenant;

import java.io.IOException;
import java.util.List;

/** Where created keys outlive the process. A method that can fail blocks, and its message is for the operator. */
public interface KeyStorage {
    CreatedKeys keys();

    /** Stores all of them or none, at most 1,000, and only then puts them in force. */
    void add(List<CreatedKey> changed) throws IOException;

    /** Learns what other replicas have changed. */
    default void catchUp() throws IOException {}

    /** Learns when these were last used through other replicas. */
    default void mergeUses(List<KnownKey> of) throws IOException {}

    /** The recurring work. It blocks. */
    default void tend() {}

    /** Whether the keys are not known yet, but may be in a moment. */
    default boolean loading() {
        return false;
    }
}
