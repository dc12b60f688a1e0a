package io.olc.llm.answer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.olc.llm.dialect.AnswerField;
import io.olc.llm.dialect.Dialect;
import io.olc.llm.dialect.TokenCount;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Refusal;
import io.olc.model.Usage;
import org.jspecify.annotations.Nullable;

/** Meters a response that is one JSON document, or binary with its usage in a header. Holds nothing. */
final class DocumentMeter implements Meter {
    private final LlmRequest request;
    private final JsonSkimmer skimmer;
    private final AnswerEdits edits;
    private final ByteWindow window = new ByteWindow();
    private final boolean binary;
    private long received;
    private boolean ended;

    /** The reading of what has arrived so far; null once more has. */
    private @Nullable TokenCount tokenCount;

    /** @param metadata the JSON that says what a binary answer holds */
    DocumentMeter(LlmRequest request, AnswerEdits edits, @Nullable String metadata) {
        this.request = request;
        this.edits = edits;
        this.skimmer = new JsonSkimmer(Dialect.of(request).paths, edits);
        this.binary = metadata != null;
        if (metadata != null) {
            byte[] json = metadata.getBytes(UTF_8);
            skimmer.feed(json, 0, json.length);
        }
    }

    @Override
    public ByteBuf pass(ByteBuf chunk) {
        long from = received;
        for (int index = chunk.readerIndex(); index < chunk.writerIndex() && !skimmer.closed(); ) {
            int size = window.load(chunk, index);
            skimmer.locate(received);
            skimmer.feed(window.bytes(), 0, size);
            index += size;
            received += size;
            tokenCount = null;
        }
        return edits.applyTo(chunk, from);
    }

    private TokenCount tokenCount() {
        if (tokenCount == null) {
            Dialect dialect = Dialect.of(request);
            dialect.readDocument(skimmer.values(), skimmer.closed());
            tokenCount = dialect.tokenCount;
        }
        return tokenCount;
    }

    @Override
    public ByteBuf end() {
        ended = true;
        return Unpooled.EMPTY_BUFFER;
    }

    @Override
    public void discard() {}

    @Override
    public boolean isStream() {
        return false;
    }

    @Override
    public boolean changesLength() {
        return edits.marksIds();
    }

    @Override
    public long reportedOutput() {
        return tokenCount().reportedOutput();
    }

    @Override
    public long openChoices() {
        return request.choices();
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
        return tokenCount().output();
    }

    @Override
    public boolean complete() {
        return binary ? ended : skimmer.closed();
    }

    @Override
    public boolean failed() {
        return skimmer.values().has(AnswerField.ERROR);
    }

    @Override
    public Usage usage(long estimatedInput) {
        return tokenCount().usage(estimatedInput);
    }

    @Override
    public ByteBuf errorEvent(Refusal refusal) {
        throw new IllegalStateException("A JSON document has no events");
    }
}
