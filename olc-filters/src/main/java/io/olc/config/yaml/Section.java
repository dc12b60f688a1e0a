package io.olc.config.yaml;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** A mapping with a fixed set of keys. */
public final class Section {
    private final Value whole;
    private final Map<String, Value> values = new HashMap<>();
    private final Set<String> misspelt = new HashSet<>();

    Section(Value whole, List<String> keys) {
        this.whole = whole;
        for (Value.Entry entry : whole.entries()) {
            String key = entry.key().written();
            if (keys.contains(key)) {
                values.put(key, entry.value());
            } else {
                reportUnknown(entry, keys);
            }
        }
    }

    private void reportUnknown(Value.Entry entry, List<String> keys) {
        Value key = entry.key();
        whole.problems().nearest(key.written(), keys).ifPresent(misspelt::add);
        String hint = whole.isFlow() && entry.value().isBlank()
                ? "; inside { }, a comma ends a value and a colon needs a space after it"
                : key.suggestion(key.written(), keys);
        key.report(key.shown() + " is an unknown key" + hint + " (known: " + String.join(", ", keys) + ")");
    }

    /** Counts a misspelt key too, so that one slip makes one error. */
    public boolean has(String key) {
        return values.containsKey(key) || misspelt.contains(key);
    }

    /** Empty if the key is left out or its value cannot be read. */
    public <T> Optional<T> get(String key, Function<Value, T> reader) {
        return Optional.ofNullable(values.get(key)).flatMap(value -> value.read(reader));
    }

    public <T> Optional<T> require(String key, Function<Value, T> reader) {
        if (!has(key)) {
            whole.report("needs \"" + key + "\"");
        }
        return get(key, reader);
    }

    public <T> List<T> list(String key, Function<Value, T> reader) {
        return get(key, value -> value.list(reader)).orElse(List.of());
    }

    /** The one of these keys that is present. */
    public Optional<String> oneOf(List<String> keys) {
        List<String> present = keys.stream().filter(values::containsKey).toList();
        if (present.size() > 1) {
            whole.report("has " + String.join(" and ", present) + "; give only one");
        } else if (keys.stream().noneMatch(this::has)) {
            whole.report("needs one of " + String.join(", ", keys));
        }
        return present.size() == 1 ? Optional.of(present.get(0)) : Optional.empty();
    }

    /** Reports the key if it is present. */
    public void forbid(String key, String reason) {
        Optional.ofNullable(values.get(key)).ifPresent(value -> value.report(reason));
    }
}
