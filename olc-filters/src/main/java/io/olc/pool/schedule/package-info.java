/** Which call goes to which endpoint, and when. Plain objects with a clock passed in, so they also run in virtual time. */
@NullMarked
package io.olc.pool.schedule;

import org.jspecify.annotations.NullMarked;
