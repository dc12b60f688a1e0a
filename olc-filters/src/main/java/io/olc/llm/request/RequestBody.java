package io.olc.llm.request;

import io.netty.buffer.ByteBuf;

/** A caller's bytes, and how to make from them the body that a backend gets. */
interface RequestBody {
    byte[] body();

    ByteBuf edit(LlmRequest request, Forwarding forwarding);
}
