/** A simulated model server. It shares no parsing with the gateway, so its counts are an independent check. */
@NullMarked
package io.olc.app.mock;

import org.jspecify.annotations.NullMarked;
