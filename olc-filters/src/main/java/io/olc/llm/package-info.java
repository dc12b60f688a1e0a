/** Reads inference requests, meters their responses and shapes errors, in each API's dialect. */
@NullMarked
package io.olc.llm;

import org.jspecify.annotations.NullMarked;
