package io.olc.model.settings;

import java.nio.file.Path;

/** Where usage records go. */
public sealed interface UsageLogTarget {
    record Stdout() implements UsageLogTarget {}

    record Off() implements UsageLogTarget {}

    record File(Path path) implements UsageLogTarget {}
}
