/** Callers, the shipped scheduler and the simulated backend, in virtual time. */
@NullMarked
package io.olc.bench.simulation;

import org.jspecify.annotations.NullMarked;
