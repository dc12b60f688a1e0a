/** Two replicas under mixed calls and faults for a long time, and what they have lost or kept by the end. */
@NullMarked
package io.olc.bench.soak;

import org.jspecify.annotations.NullMarked;
