package io.olc.model;

/** Where a declared tag's value comes from: a header's name, a query parameter's name, or a JSON pointer. */
public record TagSource(Kind kind, String name) {
    public enum Kind {
        HEADER,
        QUERY,
        BODY
    }
}
