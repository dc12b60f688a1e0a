package io.olc.tenant;

import com.nimbusds.jwt.JWTClaimNames;
import io.olc.model.Priority;
import io.olc.model.Tags;
import io.olc.model.TextMatcher;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who is calling, which models they may use, their standing in a queue, and the claims that tags read. */
public record Caller(
        String tenant,
        @Nullable String keyId,
        TextMatcher models,
        Priority priority,
        double weight,
        Map<String, String> claims) {
    public static final Caller ANONYMOUS =
            new Caller(Tags.ANONYMOUS, null, TextMatcher.of("*"), Priority.STANDARD, 1, Map.of());

    /** The user that a token names. Null for a key, or a token that names none: these stand for the whole tenant. */
    public @Nullable String subject() {
        return claims.get(JWTClaimNames.SUBJECT);
    }
}
