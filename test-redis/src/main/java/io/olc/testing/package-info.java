/** Real Redis servers on loopback, and a relay that breaks the network to them. */
@NullMarked
package io.olc.testing;

import org.jspecify.annotations.NullMarked;
