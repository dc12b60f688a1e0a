/** What sessions cost in time and memory. */
@NullMarked
package io.olc.bench.sessions;

import org.jspecify.annotations.NullMarked;
