package io.olc.config;

import io.olc.model.TenantConfig;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The names of one kind that the file declares, such as its tenants. */
final class Names {

    private final String kind;
    private final Set<String> known = new LinkedHashSet<>();
    private final Map<String, Value> declared = new HashMap<>();
    private boolean complete = true;

    /** The kind reads as in "a tenant". */
    Names(String kind, List<String> builtIn) {
        this.kind = kind;
        known.addAll(builtIn);
    }

    /** Empty, with the problem reported, if the name cannot be read. */
    Optional<String> declare(Value value) {
        Optional<String> name = value.read(Names::name);
        name.ifPresentOrElse(text -> add(text, value), this::markIncomplete);
        return name;
    }

    void add(String name, Value where) {
        Value first = declared.putIfAbsent(name, where);
        if (first != null) {
            where.report("\"" + name + "\" is already " + kind + ", on line " + first.line());
        } else if (!known.add(name)) {
            where.report("\"" + name + "\" is reserved; choose another name");
        }
    }

    /** Some declaration could not be read, so no reference can be called dangling. */
    void markIncomplete() {
        complete = false;
    }

    /** The name that the value refers to. */
    String resolve(Value value) {
        return resolve(value.text(), value);
    }

    String resolve(String name, Value where) {
        if (complete && !known.contains(name)) {
            throw where.fail(where.shown() + " does not name " + kind + where.suggestion(name, known));
        }
        return name;
    }

    static String name(Value value) {
        String name = value.text();
        if (!TenantConfig.isName(name)) {
            throw value.isNot(
                    "a name: 1 to " + TenantConfig.MAX_NAME_LENGTH + " characters, without *, / or control characters");
        }
        return name;
    }
}
