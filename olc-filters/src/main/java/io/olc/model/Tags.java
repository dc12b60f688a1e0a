package io.olc.model;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What rules know of a call. */
@FunctionalInterface
public interface Tags {
    String TENANT = "tenant";
    String KEY = "key";
    String MODEL = "model";
    String PATH = "path";
    String METHOD = "method";
    String ROUTE = "route";
    String IP = "ip";
    String STREAM = "stream";

    List<String> BUILT_IN = List.of(TENANT, KEY, MODEL, PATH, METHOD, ROUTE, IP, STREAM);

    /** The tenant of every caller when the file names no tenants. */
    String ANONYMOUS = "anonymous";

    @Nullable
    String get(String name);

    /** The name that the caller sent, if the model that serves the call has another. */
    default @Nullable String alias() {
        return null;
    }

    default boolean satisfy(String tag, TextMatcher condition) {
        String alias = tag.equals(MODEL) ? alias() : null;
        return alias == null ? condition.matches(get(tag)) : condition.matchesEither(get(tag), alias);
    }

    /** For a log or a notice. A declared tag may hold a credential, so it is hashed unless the file has it recorded. */
    static Map<String, String> shown(Map<String, String> values, List<String> recorded) {
        Map<String, String> shown = new TreeMap<>(values);
        shown.replaceAll((tag, value) -> BUILT_IN.contains(tag) || recorded.contains(tag)
                ? value
                : "sha256:" + Digests.sha256Hex(String.valueOf(value)).substring(0, 12));
        return shown;
    }
}
