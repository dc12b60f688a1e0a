/** The compiled rules: which of them a call matches, and which counters they give it. */
@NullMarked
package io.olc.rule;

import org.jspecify.annotations.NullMarked;
