/** The HTTP connections of callers. */
@NullMarked
package io.olc.proxy.client;

import org.jspecify.annotations.NullMarked;
