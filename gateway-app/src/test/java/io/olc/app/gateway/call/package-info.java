/** What calls hold and cost, through real sockets. */
@NullMarked
package io.olc.app.gateway.call;

import org.jspecify.annotations.NullMarked;
