/** Rates, concurrency and quotas: what a call needs, whether it fits, and the permit that it holds. */
@NullMarked
package io.olc.limit;

import org.jspecify.annotations.NullMarked;
