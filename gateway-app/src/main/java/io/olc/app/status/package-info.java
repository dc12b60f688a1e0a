/** The status page, and what it shows of this replica. */
@NullMarked
package io.olc.app.status;

import org.jspecify.annotations.NullMarked;
