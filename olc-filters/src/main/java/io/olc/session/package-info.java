/** Chat sessions: whose they are, their limits, and their history. */
@NullMarked
package io.olc.session;

import org.jspecify.annotations.NullMarked;
