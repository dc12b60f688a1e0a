package io.olc.session;

/**
 * One session.
 *
 * @param id as the caller gave it
 * @param fingerprint stands for the id and its owner in whatever is stored
 */
public record SessionKey(String tenant, String id, String fingerprint) {}
