/** The CPU that the gateway spends on a call and on a streamed event, beside other proxies. */
@NullMarked
package io.olc.bench.overhead;

import org.jspecify.annotations.NullMarked;
