/** Whether the gateway charges exactly what the backend served, over a production trace. */
@NullMarked
package io.olc.bench.replay;

import org.jspecify.annotations.NullMarked;
