/** What each call used: its record, and the metrics. */
@NullMarked
package io.olc.usage;

import org.jspecify.annotations.NullMarked;
