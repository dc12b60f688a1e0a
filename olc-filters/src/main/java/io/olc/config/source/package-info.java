/** Reads the file and the keys file, and follows their changes. */
@NullMarked
package io.olc.config.source;

import org.jspecify.annotations.NullMarked;
