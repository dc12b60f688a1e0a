/** The made-up callers of {@code olc demo}. */
@NullMarked
package io.olc.app.demo;

import org.jspecify.annotations.NullMarked;
