/** What the gateway believes a backend holds in its prefix cache. */
@NullMarked
package io.olc.pool.cache;

import org.jspecify.annotations.NullMarked;
