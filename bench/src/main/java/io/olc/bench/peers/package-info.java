/** The gateway beside the LLM gateways that a user would choose between, and beside plain nginx. */
@NullMarked
package io.olc.bench.peers;

import org.jspecify.annotations.NullMarked;
