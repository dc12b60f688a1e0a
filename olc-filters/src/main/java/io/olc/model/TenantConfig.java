package io.olc.model;

import java.util.List;

/** A team: its API keys, and the models that it may use. */
public record TenantConfig(String name, List<Key> keys, TextMatcher models, Priority priority, double weight) {

    /** Only a key's hash is kept; see {@link Digests#sha256Hex}. */
    public record Key(String id, String sha256) {}
}
