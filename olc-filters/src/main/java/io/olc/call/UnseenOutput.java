package io.olc.call;

import io.olc.llm.answer.Meter;
import io.olc.llm.request.Forwarding;
import io.olc.llm.request.LlmRequest;
import io.olc.model.Clock;
import io.olc.model.Usage;
import io.olc.pool.Endpoint;
import io.olc.pool.GenerationWatch;
import io.olc.usage.OutputSpeeds;
import org.jspecify.annotations.Nullable;

/** What a backend has written for one call and not shown: all of an unstreamed answer, or hidden reasoning. */
public final class UnseenOutput {
    /** A stream that has been silent for less is only between two tokens. */
    private static final long MIN_SILENCE_NANOS = 250_000_000L;

    /** What a stream has shown stands, unless the estimate is above it by this factor and these tokens a choice. */
    private static final double NOISE_FACTOR = 1.2;

    private static final long NOISE_TOKENS = 16;

    /** In an unstreamed call with more input than this for each token of output, the prompt takes much of the time. */
    private static final long MAX_SAMPLE_INPUT_RATIO = 10;

    private final LlmRequest request;
    private final boolean runningUsage;
    private final Endpoint endpoint;
    private final GenerationWatch watch;
    private final OutputSpeeds speeds;
    private final String model;
    private final long sentAtNanos;

    /** The last moment at which the output was known, and what it was. */
    private long knownAtNanos;

    private long known;

    private long reported;
    private boolean shown;
    private boolean heldUp;
    private long firstShownNanos;

    public UnseenOutput(
            LlmRequest request,
            Forwarding forwarding,
            Endpoint endpoint,
            OutputSpeeds speeds,
            String model,
            long nowNanos) {
        this.request = request;
        this.runningUsage = request.getsRunningUsage(forwarding);
        this.watch = new GenerationWatch(endpoint.work(), request.choices(), nowNanos);
        this.endpoint = endpoint;
        this.speeds = speeds;
        this.model = model;
        this.sentAtNanos = nowNanos;
        this.knownAtNanos = nowNanos;
    }

    /** Takes note of a stream that has just carried output. */
    public void see(Meter meter, Clock clock) {
        boolean counted = meter.reportedOutput() != reported || (!shown && (runningUsage || !request.hidesReasoning()));
        if (!counted && shown) {
            return;
        }
        long now = clock.nanos();
        if (!shown) {
            shown = true;
            firstShownNanos = now;
        }
        if (counted) {
            reported = meter.reportedOutput();
            known = meter.outputSoFar();
            knownAtNanos = now;
            watch.restart(meter.openChoices(), now);
        }
    }

    /** Takes note that the backend has had to wait for the client, so that time says nothing of its work. */
    public void heldUp() {
        heldUp = true;
    }

    /** The usage of a call that was stopped before its first token, if it is known to have been; else null. */
    @Nullable
    Usage beforeFirstToken(long nowNanos) {
        // Running usage comes with the first token, even one that is hidden.
        return runningUsage
                ? Usage.NONE
                : watch.notBegun(nowNanos) || endpoint.silent() ? new Usage(0, 0, 0, true) : null;
    }

    public boolean generating(long nowNanos) {
        return !(runningUsage && !shown) && watch.generating(nowNanos);
    }

    /**
     * All output so far, shown or not.
     *
     * @param assumeWorking whether to go by the model's usual speed where the endpoint has no counters
     */
    public long total(@Nullable Meter meter, boolean assumeWorking, long nowNanos) {
        long seen = meter == null ? 0 : meter.outputSoFar();
        boolean streams = meter == null ? request.stream() : meter.isStream();
        long silentNanos = nowNanos - knownAtNanos;
        if (!request.api().generates() || (streams && (silentNanos < MIN_SILENCE_NANOS || !mayBeHiding()))) {
            return seen;
        }
        long choices = meter == null ? request.choices() : meter.openChoices();
        boolean guesses = assumeWorking && !endpoint.silent() && (!streams || request.hidesReasoning());
        long unmeasuredNanos = guesses ? watch.unmeasuredNanos(nowNanos) : 0;
        long since =
                watch.tokens(nowNanos) + (unmeasuredNanos > 0 ? choices * speeds.tokensIn(model, unmeasuredNanos) : 0);
        if (streams && (double) since <= NOISE_FACTOR * (double) (seen - known) + (double) (NOISE_TOKENS * choices)) {
            return seen;
        }
        // The cap bounds only the guess: a backend may ignore it.
        long cap = request.outputCap() == LlmRequest.NO_CAP ? Long.MAX_VALUE : request.outputCap() * request.choices();
        return Math.max(seen, Math.min(cap, known + since));
    }

    /** Otherwise a silent stream is one that the backend, or the client, has paused. */
    private boolean mayBeHiding() {
        if (runningUsage && !(shown && (request.hidesReasoning() || request.mayHoldOutputBack()))) {
            return false;
        }
        return request.hidesReasoning() || !(heldUp || watch.sawPreemption());
    }

    /** Learns the model's speed from a completed call. */
    void learn(String tenant, Usage usage, long nowNanos) {
        if (heldUp || request.choices() > 1) {
            return;
        }
        if (shown && !request.hidesReasoning() && nowNanos - firstShownNanos >= MIN_SILENCE_NANOS) {
            speeds.learn(model, tenant, usage.outputTokens(), nowNanos - firstShownNanos);
        } else if (usage.inputTokens() <= MAX_SAMPLE_INPUT_RATIO * usage.outputTokens()) {
            speeds.learn(model, tenant, usage.outputTokens(), nowNanos - sentAtNanos);
        }
    }
}
