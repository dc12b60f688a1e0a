/** Reads a request, sizes its prompt, and edits it for a backend. */
@NullMarked
package io.olc.llm.request;

import org.jspecify.annotations.NullMarked;
