package io.olc.llm.dialect;

import io.olc.llm.answer.Meter;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Usage;

/** The tokens of one response: what the backend reported, and an estimate of the rest. */
public final class TokenCount {
    private final LlmRequest request;

    private long input = FieldValues.UNKNOWN;
    private long seconds = FieldValues.UNKNOWN;
    private long cached;
    private boolean wholeInput;

    private long reportedOutput;
    private boolean wholeOutput;
    private long eventsSinceReport;
    private long bytesSinceReport;
    private long tokensSinceReport;
    private long events;

    TokenCount(LlmRequest request) {
        this.request = request;
        this.wholeOutput = !request.api().generates();
    }

    /** Takes the input count, unless it is unknown. {@code whole} is false if it leaves out some prompts. */
    void reportInput(long tokens, long cachedTokens, boolean whole) {
        if (tokens != FieldValues.UNKNOWN) {
            input = tokens;
            cached = Math.max(0, Math.min(cachedTokens, tokens));
            wholeInput = whole;
        }
    }

    /** Takes the count of all output so far, unless it is unknown. {@code whole} is false if it leaves out choices. */
    void reportOutput(long tokens, boolean whole) {
        if (tokens != FieldValues.UNKNOWN) {
            reportedOutput = tokens;
            wholeOutput = whole;
            eventsSinceReport = 0;
            bytesSinceReport = 0;
            tokensSinceReport = 0;
        }
    }

    /** Takes the length of a recording, unless it is unknown. */
    void reportSeconds(long reported) {
        seconds = Math.max(seconds, reported);
    }

    /** Adds an event's or a document's text. */
    void addText(long bytes) {
        if (bytes == 0) {
            return;
        }
        wholeOutput = false;
        events++;
        eventsSinceReport++;
        bytesSinceReport += bytes;
        long extraBytes = Math.max(0, bytesSinceReport - eventsSinceReport * Meter.ONE_TOKEN_EVENT_BYTES);
        tokensSinceReport = Math.max(tokensSinceReport, eventsSinceReport + extraBytes / Meter.OUTPUT_BYTES_PER_TOKEN);
    }

    public long reportedOutput() {
        return reportedOutput;
    }

    public long output() {
        if (wholeOutput) {
            return reportedOutput;
        }
        long estimate = reportedOutput + tokensSinceReport;
        long cap = request.outputCap();
        long capped = cap == LlmRequest.NO_CAP ? estimate : Math.min(estimate, cap * request.choices());
        // A backend may ignore the cap, so it bounds only the guess from sizes: each event had at least one token.
        return Math.max(capped, Math.max(events, reportedOutput));
    }

    public Usage usage(long estimatedInput) {
        if (request.api().takesAudio()) {
            return seconds == FieldValues.UNKNOWN
                    ? Usage.ofAudio(request.audioSeconds(), true)
                    : Usage.ofAudio(seconds, false);
        }
        if (!request.api().costsTokens()) {
            return Usage.NONE;
        }
        long inputTokens = wholeInput ? input : Math.max(input, estimatedInput);
        return new Usage(inputTokens, cached, output(), !wholeInput || !wholeOutput);
    }
}
