/** Reads usage logs. */
@NullMarked
package io.olc.usage.log;

import org.jspecify.annotations.NullMarked;
