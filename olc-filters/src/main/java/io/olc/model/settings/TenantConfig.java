package io.olc.model.settings;

import io.olc.model.Digests;
import io.olc.model.Priority;
import io.olc.model.TextMatcher;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A team, or with a glob for its name any number of them: its API keys, and the models that it may use. */
public record TenantConfig(String name, List<Key> keys, TextMatcher models, Priority priority, double weight) {
    public static final int MAX_NAME_LENGTH = 128;

    /** Whether a tenant, or anything else that the file names, may be called this. */
    public static boolean isName(String name) {
        // In matches a star is a wildcard, and in overrides a slash is a separator.
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (Character.isISOControl(c) || c == '*' || c == '/') {
                return false;
            }
        }
        return !name.isEmpty() && name.length() <= MAX_NAME_LENGTH;
    }

    public boolean isGlob() {
        return name.contains("*");
    }

    /** Only a key's hash is kept; see {@link Digests#sha256Hex}. */
    public record Key(String id, String sha256, @Nullable Instant expires) {
        public Key(String id, String sha256) {
            this(id, sha256, null);
        }
    }
}
