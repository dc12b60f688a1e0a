package io.olc.tenant;

import io.olc.model.Priority;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import org.jspecify.annotations.Nullable;

/** Who is calling, which models they may use, and their standing in a queue. */
public record Caller(String tenant, @Nullable String keyId, TextMatcher models, Priority priority, double weight) {
    public static final Caller ANONYMOUS = new Caller(Tags.ANONYMOUS, null, TextMatcher.of("*"), Priority.STANDARD, 1);
}
