/** What backends say of their load, and the controller that acts on it. */
@NullMarked
package io.olc.adaptive;

import org.jspecify.annotations.NullMarked;
