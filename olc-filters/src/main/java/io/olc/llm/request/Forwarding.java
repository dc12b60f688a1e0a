package io.olc.llm.request;

import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway changes in a request on its way to a backend, and in the answer on its way back.
 *
 * @param model the model to name instead of the caller's; null keeps it
 * @param allowFields the guarded fields that go through all the same
 * @param tenant null where there are no tenants and no id changes
 */
public record Forwarding(
        @Nullable String model,
        UsageAsked usage,
        Set<String> allowFields,
        @Nullable Tenancy tenant) {
    public static final Forwarding PLAIN = new Forwarding(null, UsageAsked.NONE, Set.of(), null);

    /** Changes nothing but the ids of responses. */
    public static Forwarding markingIds(UnaryOperator<String> idSuffix) {
        return new Forwarding(null, UsageAsked.NONE, Set.of(), new Tenancy(null, null, idSuffix, false));
    }

    /** What a chat or completions stream is made to report, whatever its caller asked for. */
    public enum UsageAsked {
        NONE,
        FINAL,
        RUNNING
    }

    /**
     * What keeps one tenant's call apart from the others'.
     *
     * @param cacheSalt null leaves the caller's own
     * @param previousResponseId as the backend knows it; null if the call names none
     * @param idSuffix what to append to the id of a response
     * @param separated false where there are no tenants, so that only ids change
     */
    public record Tenancy(
            @Nullable String cacheSalt,
            @Nullable String previousResponseId,
            UnaryOperator<String> idSuffix,
            boolean separated) {}
}
