/** Queues, health and balancing, through real sockets. */
@NullMarked
package io.olc.app.gateway.pool;

import org.jspecify.annotations.NullMarked;
