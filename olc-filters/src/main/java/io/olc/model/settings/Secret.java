package io.olc.model.settings;

/** A value that must not reach a log by way of {@code toString}. */
public record Secret(String value) {
    @Override
    public String toString() {
        return "***";
    }
}
