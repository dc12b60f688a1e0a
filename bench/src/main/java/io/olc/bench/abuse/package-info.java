/** Whether one caller can stop a gateway with a small heap from serving another. */
@NullMarked
package io.olc.bench.abuse;

import org.jspecify.annotations.NullMarked;
