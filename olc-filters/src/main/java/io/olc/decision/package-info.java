/** Decides on a request from its facts alone. Nothing here sees an exchange or a channel, or takes anything. */
@NullMarked
package io.olc.decision;

import org.jspecify.annotations.NullMarked;
