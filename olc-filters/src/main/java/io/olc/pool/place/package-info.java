/** Which of a pool's endpoints may take a call, and how many the pool needs. */
@NullMarked
package io.olc.pool.place;

import org.jspecify.annotations.NullMarked;
