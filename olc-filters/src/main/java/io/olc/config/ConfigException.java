package io.olc.config;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** A file that cannot be used. The message has one problem a line. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient List<Problem> problems;

    public ConfigException(List<Problem> problems) {
        super(problems.stream().map(Problem::toString).collect(joining("\n")));
        this.problems = List.copyOf(problems);
    }

    public ConfigException(String source, int line, String message) {
        this(List.of(new Problem(source, line, message)));
    }

    public List<Problem> problems() {
        return problems;
    }
}
