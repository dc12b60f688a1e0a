/** Whether a call may go on to the limits at all. */
@NullMarked
package io.olc.admission;

import org.jspecify.annotations.NullMarked;
