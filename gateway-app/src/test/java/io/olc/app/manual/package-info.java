/** Holds the manual to the product. */
@NullMarked
package io.olc.app.manual;

import org.jspecify.annotations.NullMarked;
