/** Counters in this process. */
@NullMarked
package io.olc.limit.local;

import org.jspecify.annotations.NullMarked;
