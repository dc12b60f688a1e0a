package io.olc.usage.team;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import io.olc.model.Digests;
import io.olc.model.Refusal;
import io.olc.usage.UsageRecord;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A call that the gateway refused or broke off, with no more than its caller was told. It is stored as JSON.
 *
 * @param sender a hash of the user, or else of the key's id
 */
@JsonPropertyOrder("sender")
public record TeamRefusal(
        String sender,
        long millis,
        String requestId,
        @Nullable String key,
        @Nullable String model,
        String code,
        @Nullable String rule,
        String message) {
    private static final int MAX_CHARS = 500;

    static TeamRefusal of(@Nullable String user, UsageRecord record, Refusal why) {
        String model = record.model();
        return new TeamRefusal(
                user == null ? "k" + Objects.hashCode(record.keyId()) : senderOf(user),
                record.startMillis() + record.durationNanos() / 1_000_000,
                record.requestId(),
                record.keyId(),
                model == null ? null : cut(model),
                why.code().word(),
                why.rule(),
                cut(why.message()));
    }

    static String senderOf(String user) {
        return Digests.fingerprint(user);
    }

    private static String cut(String text) {
        return text.length() <= MAX_CHARS
                ? text
                : text.substring(0, text.offsetByCodePoints(0, text.codePointCount(0, MAX_CHARS) - 1)) + "…";
    }

    int bytes() {
        return 250 + 2 * (message.length() + (model == null ? 0 : model.length()));
    }
}
