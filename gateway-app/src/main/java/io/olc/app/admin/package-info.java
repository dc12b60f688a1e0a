/** The listener for operators and their tools. */
@NullMarked
package io.olc.app.admin;

import org.jspecify.annotations.NullMarked;
