/** Several replicas of the gateway, as real processes, around a real Redis. */
@NullMarked
package io.olc.app.fleet;

import org.jspecify.annotations.NullMarked;
