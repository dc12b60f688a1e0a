/** The gateway's process as users start it: how soon it is ready, and how large it grows. */
@NullMarked
package io.olc.bench.process;

import org.jspecify.annotations.NullMarked;
