/** The connection to Redis: finding its masters, running scripts on them, and noticing when they fail. */
@NullMarked
package io.olc.limit.redis.link;

import org.jspecify.annotations.NullMarked;
