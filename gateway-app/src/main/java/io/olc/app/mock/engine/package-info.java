/** A model of a server's scheduler and cache. */
@NullMarked
package io.olc.app.mock.engine;

import org.jspecify.annotations.NullMarked;
