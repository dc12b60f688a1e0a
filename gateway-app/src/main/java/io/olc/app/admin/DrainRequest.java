package io.olc.app.admin;

import org.jspecify.annotations.Nullable;

/** @param endpoint its URL, or its host and port */
public record DrainRequest(
        @Nullable String endpoint, @Nullable Boolean undo) {}
