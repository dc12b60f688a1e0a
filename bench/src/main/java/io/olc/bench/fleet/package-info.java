/** {@code bin/bench fleet}. */
@NullMarked
package io.olc.bench.fleet;

import org.jspecify.annotations.NullMarked;
