/** What replicas tell each other of a pool, so that they schedule as one. */
@NullMarked
package io.olc.pool.fleet;

import org.jspecify.annotations.NullMarked;
