package io.olc.model.settings;

/** Where a declared tag's value comes from: a header's name, a query parameter's name, a JSON pointer, or a claim. */
public record TagSource(Kind kind, String name) {
    public enum Kind {
        HEADER,
        QUERY,
        BODY,
        CLAIM
    }
}
