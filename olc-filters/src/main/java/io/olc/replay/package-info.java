/** Decides the calls of a usage log again under a draft file, in virtual time. */
@NullMarked
package io.olc.replay;

import org.jspecify.annotations.NullMarked;
