/** HTTP/1.1 to model servers, on the event loop of the call that it serves. */
@NullMarked
package io.olc.pool.http;

import org.jspecify.annotations.NullMarked;
