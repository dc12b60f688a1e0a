/** Keys files, tokens, encrypted values and URL sources, as their users see them. */
@NullMarked
package io.olc.app.identity;

import org.jspecify.annotations.NullMarked;
