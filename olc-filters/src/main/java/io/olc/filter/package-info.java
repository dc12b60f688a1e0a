/** The gateway filters, which are the only code that sees an exchange. {@link io.olc.filter.StageFilter} gives their order. */
@NullMarked
package io.olc.filter;

import org.jspecify.annotations.NullMarked;
