package io.olc.config;

/** One thing wrong with a file. Lines count from 1; 0 stands for the file as a whole. */
public record Problem(String source, int line, String message) {
    @Override
    public String toString() {
        return source + (line == 0 ? "" : ":" + line) + ": " + message;
    }
}
