/** Tells how far quotas are used: in a metric, and through the hook of {@code notify}. */
@NullMarked
package io.olc.notify;

import org.jspecify.annotations.NullMarked;
