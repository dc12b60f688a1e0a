/** A gateway with many keys, rules and counters, beside one with one of each. */
@NullMarked
package io.olc.bench.scale;

import org.jspecify.annotations.NullMarked;
