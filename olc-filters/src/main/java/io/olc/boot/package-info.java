/** Puts the gateway together, and into any Spring Cloud Gateway application. */
@NullMarked
package io.olc.boot;

import org.jspecify.annotations.NullMarked;
