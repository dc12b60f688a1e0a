/** What large prompts and replies cost, and whether they hold up other calls. */
@NullMarked
package io.olc.bench.sizes;

import org.jspecify.annotations.NullMarked;
