/** Keeps each session's conversation, in this process or in Redis. */
@NullMarked
package io.olc.session.history;

import org.jspecify.annotations.NullMarked;
