package io.olc.bench.soak;

import io.olc.bench.rig.TokenTotals;
import org.jspecify.annotations.Nullable;

/** One call, as its client saw it. */
final class SoakCall {
    /** Sent in a header that the gateway records, so that a client that never saw a request id finds its record. */
    final String mark;

    final Kind kind;
    final SoakApi api;
    final boolean stream;
    /** What the mock counts for the request as it was sent. */
    final TokenTotals asked;

    final long beganNanos = System.nanoTime();
    long endedNanos;
    int status;

    @Nullable
    String requestId;
    /** Whether a 200 came to its end, with no error in it. */
    boolean whole;

    @Nullable
    TokenTotals reported;
    /** What broke the connection, unless the client chose to. */
    @Nullable
    String broken;

    SoakCall(String mark, Kind kind, SoakApi api, boolean stream, TokenTotals asked) {
        this.mark = mark;
        this.kind = kind;
        this.api = api;
        this.stream = stream;
        this.asked = asked;
    }

    /** The backend's count. It is unknown for a turn whose client left, since the gateway added to its prompt. */
    @Nullable
    TokenTotals served() {
        if (whole && reported != null) {
            return reported;
        }
        return kind.inSession() ? null : asked;
    }

    @Override
    public String toString() {
        return "%s %s %s stream=%b status=%d whole=%b asked=%s reported=%s broken=%s"
                .formatted(mark, kind, api, stream, status, whole, asked, reported, broken);
    }
}
