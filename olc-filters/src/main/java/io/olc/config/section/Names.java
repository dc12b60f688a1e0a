package io.olc.config.section;

import io.olc.config.yaml.Value;
import io.olc.model.TextMatcher;
import io.olc.model.settings.TenantConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;

/** The names of one kind that the file declares, such as its tenants. */
public final class Names {

    private final String kind;
    private final Set<String> known = new LinkedHashSet<>();
    private final Map<String, String> byLowerCase = new HashMap<>();
    private final Map<String, Value> declared = new HashMap<>();
    private final Map<String, Integer> unresolved = new LinkedHashMap<>();
    private final List<TextMatcher> globs = new ArrayList<>();
    private Predicate<String> declaredElsewhere = name -> false;
    private boolean complete = true;

    /** The kind reads as in "a tenant". */
    public Names(String kind, List<String> builtIn) {
        this.kind = kind;
        known.addAll(builtIn);
    }

    /** Empty, with the problem reported, if the name cannot be read. */
    public Optional<String> declare(Value value) {
        Optional<String> name = value.read(Names::name);
        name.ifPresentOrElse(text -> add(text, value), this::markIncomplete);
        return name;
    }

    /** As {@link #declare}, but a glob declares every name that it matches. */
    Optional<String> declareOrGlob(Value value) {
        Optional<String> name = value.read(Names::nameOrGlob);
        name.ifPresentOrElse(text -> add(text, value), this::markIncomplete);
        name.filter(text -> text.contains("*")).map(TextMatcher::of).ifPresent(globs::add);
        return name;
    }

    void add(String name, Value where) {
        byLowerCase.put(name.toLowerCase(Locale.ROOT), name);
        Value first = declared.putIfAbsent(name, where);
        if (first != null) {
            where.report("\"" + name + "\" is already " + kind + ", on line " + first.line());
        } else if (!known.add(name)) {
            where.report("\"" + name + "\" is reserved; choose another name");
        }
    }

    /** For a name that may be declared more than once. */
    void addAgain(String name, Value where) {
        if (!declared.containsKey(name)) {
            add(name, where);
        }
    }

    /** Some declaration could not be read, so no reference can be called dangling. */
    public void markIncomplete() {
        complete = false;
    }

    /** Something else may declare such names, so references to them that this file cannot resolve are kept for later. */
    void markContinued(Predicate<String> names) {
        declaredElsewhere = declaredElsewhere.or(names);
    }

    /** Each with its first line. */
    Map<String, Integer> unresolved() {
        return unresolved;
    }

    /** For names that others may add to: fails if this one is a known one but for its letter case. */
    void checkLetterCase(String name, Value where) {
        String meant = byLowerCase.get(name.toLowerCase(Locale.ROOT));
        if (meant != null && !known.contains(name)) {
            throw where.fail(where.shown() + " differs only in letter case from " + kind + ", \"" + meant + "\"");
        }
    }

    /** The name that the value refers to. */
    String resolve(Value value) {
        return resolve(value.text(), value);
    }

    String resolve(String name, Value where) {
        if (complete && !known.contains(name) && !fitsGlob(name)) {
            if (!declaredElsewhere.test(name)) {
                throw where.fail(where.shown() + " does not name " + kind + where.suggestion(name, known));
            }
            unresolved.putIfAbsent(name, where.line());
        }
        return name;
    }

    private boolean fitsGlob(String name) {
        return TenantConfig.isName(name) && globs.stream().anyMatch(glob -> glob.matches(name));
    }

    public static String nameOrGlob(Value value) {
        String text = value.text();
        if (!text.contains("*")) {
            return name(value);
        }
        if (text.contains("**")
                || StringUtils.containsAny(text, "?[]{}\\^$|")
                || !TenantConfig.isName(text.replace('*', '-'))) {
            throw value.isNot(
                    "a glob, such as \"team-*\": a name in which * stands for any text, with no other wildcard and no /");
        }
        return text;
    }

    public static String name(Value value) {
        String name = value.text();
        if (!TenantConfig.isName(name)) {
            throw value.isNot(
                    "a name: 1 to " + TenantConfig.MAX_NAME_LENGTH + " characters, without *, / or control characters");
        }
        return name;
    }
}
