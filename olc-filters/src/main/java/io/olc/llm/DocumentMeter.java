package io.olc.llm;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import org.jspecify.annotations.Nullable;

/** Meters a response that is one JSON document. Holds nothing and changes nothing. */
final class DocumentMeter implements Meter {
    private final LlmRequest request;
    private final JsonSkimmer skimmer;
    private final Window window = new Window();

    /** The reading of what has arrived so far; null once more has. */
    private @Nullable TokenTally tally;

    DocumentMeter(LlmRequest request) {
        this.request = request;
        this.skimmer = new JsonSkimmer(Dialect.of(request).places);
    }

    @Override
    public ByteBuf pass(ByteBuf chunk) {
        int index = chunk.readerIndex();
        while (index < chunk.writerIndex()) {
            int size = window.load(chunk, index);
            skimmer.feed(window.bytes(), 0, size);
            index += size;
            tally = null;
        }
        return chunk;
    }

    private TokenTally tally() {
        if (tally == null) {
            Dialect dialect = Dialect.of(request);
            dialect.readDocument(skimmer.facts(), skimmer.closed());
            tally = dialect.tally;
        }
        return tally;
    }

    @Override
    public ByteBuf end() {
        return Unpooled.EMPTY_BUFFER;
    }

    @Override
    public void discard() {}

    @Override
    public boolean isStream() {
        return false;
    }

    @Override
    public boolean takesComment() {
        return false;
    }

    @Override
    public boolean sawOutput() {
        return skimmer.opened() && (!failed() || outputSoFar() > 0);
    }

    @Override
    public long outputSoFar() {
        return tally().output();
    }

    @Override
    public boolean complete() {
        return skimmer.closed();
    }

    @Override
    public boolean failed() {
        return skimmer.facts().has(Fact.ERROR);
    }

    @Override
    public Usage usage(long estimatedInput) {
        return tally().usage(estimatedInput);
    }

    @Override
    public ByteBuf errorEvent(Refusal refusal) {
        throw new IllegalStateException("A JSON document has no events");
    }
}
