/** What a team may see of its own usage and refusals. */
@NullMarked
package io.olc.usage.team;

import org.jspecify.annotations.NullMarked;
