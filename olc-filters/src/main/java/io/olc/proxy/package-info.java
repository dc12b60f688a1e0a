/** Gets a call to a backend, and its answer to the client. */
@NullMarked
package io.olc.proxy;

import org.jspecify.annotations.NullMarked;
