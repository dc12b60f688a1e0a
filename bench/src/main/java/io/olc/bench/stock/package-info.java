/** Spring Cloud Gateway as it comes, to compare with. */
@NullMarked
package io.olc.bench.stock;

import org.jspecify.annotations.NullMarked;
