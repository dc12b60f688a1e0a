/** The paths that the gateway answers itself. */
@NullMarked
package io.olc.filter.own;

import org.jspecify.annotations.NullMarked;
