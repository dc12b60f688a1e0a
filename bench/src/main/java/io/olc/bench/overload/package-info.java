/** Goodput under more load than the backend can serve: in virtual time, and over sockets. */
@NullMarked
package io.olc.bench.overload;

import org.jspecify.annotations.NullMarked;
