/** What the scheduler infers from recent samples. Not thread-safe. */
@NullMarked
package io.olc.pool.schedule.estimate;

import org.jspecify.annotations.NullMarked;
