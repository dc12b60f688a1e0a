/** What a call holds while it runs, and how that is settled when it ends. */
@NullMarked
package io.olc.call;

import org.jspecify.annotations.NullMarked;
