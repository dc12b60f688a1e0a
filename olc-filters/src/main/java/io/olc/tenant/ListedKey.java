package io.olc.tenant;

/** An entry of {@code keys-file}. */
public record ListedKey(String id, String tenant) {}
