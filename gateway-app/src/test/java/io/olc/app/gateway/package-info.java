/** The gateway as its callers and backends see it, through real sockets. */
@NullMarked
package io.olc.app.gateway;

import org.jspecify.annotations.NullMarked;
