package io.olc.config.yaml;

import io.olc.config.source.FileSource;
import io.olc.config.source.SourceContents;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Fills in environment variables, files and encrypted values. What is filled in is never searched for more placeholders. */
public final class Placeholders {
    /** Leaves all text as it stands. */
    public static final Placeholders NONE = new Placeholders(Map.of(), new SourceContents(), true);

    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\$\\{|\\$\\{([^}]*)(}?)|\\{cipher}(\\w*)");
    private static final Pattern VARIABLE = Pattern.compile("([A-Za-z_][\\w.-]*)(?::(.*))?", Pattern.DOTALL);
    private static final String FILE = "file:";

    private final Map<String, String> environment;
    private final SourceContents files;
    private final boolean secretsRequired;

    public Placeholders(Map<String, String> environment, SourceContents files, boolean secretsRequired) {
        this.environment = environment;
        this.files = files;
        this.secretsRequired = secretsRequired;
    }

    /** Leaves the placeholders named in {@code kept} as they stand. */
    public String fill(Value value, Set<String> kept) {
        String text = value.written();
        if (equals(NONE) || !(text.contains("${") || text.contains(Cipher.PREFIX))) {
            return text;
        }
        var filled = new StringBuilder();
        boolean complete = true;
        Matcher found = PLACEHOLDER.matcher(text);
        while (found.find()) {
            Optional<String> replacement = resolve(found, value, kept);
            complete &= replacement.isPresent();
            found.appendReplacement(filled, Matcher.quoteReplacement(replacement.orElse("")));
        }
        if (!complete) {
            throw new Skipped();
        }
        return found.appendTail(filled).toString();
    }

    private Optional<String> resolve(MatchResult found, Value value, Set<String> kept) {
        if (found.group(3) != null) {
            return secretsRequired ? Optional.of(decrypt(found.group(3), value)) : Optional.empty();
        }
        String inside = found.group(1);
        if (inside == null) {
            return Optional.of("${");
        }
        if (kept.contains(inside)) {
            return Optional.of(found.group());
        }
        Matcher variable = VARIABLE.matcher(inside);
        if (found.group(2).isEmpty() || inside.contains("${") || !variable.matches()) {
            throw value.fail("expected ${NAME}, ${NAME:default} or ${file:path}, not nested; write $${ for a plain ${");
        }
        if (inside.startsWith(FILE)) {
            return fileText(inside.substring(FILE.length()).strip(), value);
        }
        String name = variable.group(1);
        String fallback = variable.group(2);
        if (fallback != null && fallback.startsWith("-")) {
            throw value.fail("write a default as ${" + name + ":default}, without the shell's dash");
        }
        return Optional.ofNullable(environment.getOrDefault(name, fallback))
                .or(() -> missing(value, "the environment variable " + name + " is not set"));
    }

    public Optional<String> fileText(String path, Value value) {
        try {
            return Optional.of(StringUtils.stripEnd(files.text(new FileSource(Path.of(path))), "\r\n"));
        } catch (IOException | InvalidPathException e) {
            return missing(value, "cannot read " + path + ": " + e.getMessage());
        }
    }

    private String decrypt(String hex, Value value) {
        try {
            return new Cipher(environment).decrypt(hex);
        } catch (IllegalArgumentException e) {
            throw value.fail("cannot decrypt the {cipher} value: " + e.getMessage());
        }
    }

    private Optional<String> missing(Value value, String message) {
        if (secretsRequired) {
            value.report(message);
        }
        return Optional.empty();
    }
}
