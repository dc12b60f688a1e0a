/** Runs the library as a server of its own. */
@NullMarked
package io.olc.app.server;

import org.jspecify.annotations.NullMarked;
