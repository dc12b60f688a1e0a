package io.olc.tenant;

import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import org.jspecify.annotations.Nullable;

/** Who is calling, and which models they may use. */
public record Caller(String tenant, @Nullable String keyId, TextMatcher models) {
    public static final Caller ANONYMOUS = new Caller(Tags.ANONYMOUS, null, TextMatcher.of("*"));
}
