/** A rolling upgrade from an older jar. */
@NullMarked
package io.olc.bench.upgrade;

import org.jspecify.annotations.NullMarked;
