package io.olc.model.settings;

import io.olc.model.TextMatcher;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Chat sessions. At most one of {@code header} and {@code tag} says where a call's session id is; with neither, it is in
 * one of the usual headers.
 *
 * @param messages the most calls in a window; at most {@link #MAX_MESSAGES}
 * @param tokens the most tokens in a window; null if they are not limited
 * @param history null if the gateway keeps no conversation
 */
public record SessionConfig(
        @Nullable String header,
        @Nullable String tag,
        Map<String, TextMatcher> match,
        WindowConfig window,
        long messages,
        @Nullable Long tokens,
        @Nullable History history) {

    /** Every call in a window is kept, to count it exactly; so their number has a bound even if the file gives none. */
    public static final long DEFAULT_MESSAGES = 10_000;

    public static final long MAX_MESSAGES = 100_000;

    /** @param localOnFailure whether a turn goes on from this replica's copy while Redis is away */
    public record History(long maxBytes, long maxTenantBytes, boolean localOnFailure) {}
}
