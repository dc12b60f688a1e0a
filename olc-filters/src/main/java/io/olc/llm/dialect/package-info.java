/** What each API's answers mean. */
@NullMarked
package io.olc.llm.dialect;

import org.jspecify.annotations.NullMarked;
