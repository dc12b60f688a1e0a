/** The connection to Redis: a single server, Sentinel or a Cluster. */
@NullMarked
package io.olc.redis;

import org.jspecify.annotations.NullMarked;
