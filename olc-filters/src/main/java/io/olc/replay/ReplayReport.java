package io.olc.replay;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a draft would have done to the calls of a log, beside what happened.
 *
 * @param from when the first call was decided, and {@code to} the last
 * @param calls those that reached the rules
 * @param stoppedThen calls that were refused or cut
 * @param newlyStopped those that the draft stops, and that passed then
 * @param notes what the figures assume
 */
public record ReplayReport(
        String from,
        String to,
        long calls,
        long stoppedThen,
        long stoppedByDraft,
        long newlyStopped,
        long newlyPassed,
        List<Row> rows,
        List<Unjudged> unjudged,
        List<String> notes) {

    /**
     * @param effect refused, cut or shadow
     * @param calls all of the tenant's
     * @param first when the draft's rule first had this effect; null if it never did
     */
    public record Row(
            String rule,
            String tenant,
            String effect,
            long calls,
            long then,
            long draft,
            @Nullable String first) {}

    /** @param calls how many were decided without it */
    public record Unjudged(String rule, String reason, long calls) {}
}
