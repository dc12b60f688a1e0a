/** Counters that replicas share. {@code batch.lua} and the scripts before it are the other half of this package. */
@NullMarked
package io.olc.limit.redis;

import org.jspecify.annotations.NullMarked;
