/** HTTP as callers and backends see it, through real sockets. */
@NullMarked
package io.olc.app.gateway.proxy;

import org.jspecify.annotations.NullMarked;
