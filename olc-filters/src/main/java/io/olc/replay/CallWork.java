package io.olc.replay;

import io.olc.model.Usage;

/**
 * What a call does once it has passed the limits.
 *
 * @param silentMillis until its first output
 */
record CallWork(Usage usage, long silentMillis, long millis) {}
