/** Meters an answer as its bytes go by. */
@NullMarked
package io.olc.llm.answer;

import org.jspecify.annotations.NullMarked;
