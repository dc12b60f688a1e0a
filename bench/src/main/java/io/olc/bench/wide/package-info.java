/** What each of the gateway's other jobs costs, beside a plain chat call. */
@NullMarked
package io.olc.bench.wide;

import org.jspecify.annotations.NullMarked;
