/** What the gateway lets through, and where to. */
@NullMarked
package io.olc.app.gateway.decision;

import org.jspecify.annotations.NullMarked;
