/** What real clients send, and what they are told. */
@NullMarked
package io.olc.app.gateway.client;

import org.jspecify.annotations.NullMarked;
