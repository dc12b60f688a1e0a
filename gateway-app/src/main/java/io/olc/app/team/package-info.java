/** The page on which a team sees its own usage and limits. */
@NullMarked
package io.olc.app.team;

import org.jspecify.annotations.NullMarked;
