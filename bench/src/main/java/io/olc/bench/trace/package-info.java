/** Readers of public workload traces, which hold arrival times and lengths but no text. */
@NullMarked
package io.olc.bench.trace;

import org.jspecify.annotations.NullMarked;
