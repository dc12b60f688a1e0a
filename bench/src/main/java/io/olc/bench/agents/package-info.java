/** {@code bin/bench agents}. */
@NullMarked
package io.olc.bench.agents;

import org.jspecify.annotations.NullMarked;
