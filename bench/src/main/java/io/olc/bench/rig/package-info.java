/** What benchmarks share: child processes, and the servers that run in them. */
@NullMarked
package io.olc.bench.rig;

import org.jspecify.annotations.NullMarked;
