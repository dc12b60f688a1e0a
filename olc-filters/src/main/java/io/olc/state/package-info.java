/** Keeps in-process counters in {@code state-dir}, so that they outlive the process. */
@NullMarked
package io.olc.state;

import org.jspecify.annotations.NullMarked;
