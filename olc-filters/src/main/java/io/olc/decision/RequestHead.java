package io.olc.decision;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request's line and headers, as its caller sent them. */
public interface RequestHead {
    String AUTHORIZATION = "authorization";
    String API_KEY = "x-api-key";

    String method();

    /** As {@link CanonicalPath#text} spells it, unless it is one that is refused. */
    String path();

    @Nullable
    String header(String name);

    /** For a value that is shown, recorded or compared with the file's. */
    default @Nullable String headerText(String name) {
        String value = header(name);
        return value == null ? null : HeaderText.of(value);
    }

    List<String> headers(String name);

    @Nullable
    String query(String name);

    ClientAddress address();

    /** For a request that is only imagined: a declared tag's value, in place of its sources. */
    default @Nullable String assumedTag(String name) {
        return null;
    }
}
