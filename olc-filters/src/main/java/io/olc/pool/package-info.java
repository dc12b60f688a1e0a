/** Pools of model servers: which serves a model, and which endpoint takes a call. */
@NullMarked
package io.olc.pool;

import org.jspecify.annotations.NullMarked;
