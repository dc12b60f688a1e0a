package io.olc.llm.dialect;

import io.olc.llm.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A tree of the places in a response that a dialect watches. An array's elements are at the place of the array. */
public final class FieldPath {
    private final String key;
    private @Nullable AnswerField field;
    private FieldPath[] children = {};

    private FieldPath(String key) {
        this.key = key;
    }

    static FieldPath root() {
        return new FieldPath("");
    }

    /** Watches more dotted paths below this place, and returns it. */
    FieldPath watch(AnswerField what, String... paths) {
        for (String path : paths) {
            FieldPath place = this;
            for (String step : path.split("\\.", -1)) {
                place = place.childNamed(step);
            }
            place.field = what;
        }
        return this;
    }

    private FieldPath childNamed(String name) {
        for (FieldPath child : children) {
            if (child.key.equals(name)) {
                return child;
            }
        }
        FieldPath child = new FieldPath(name);
        children = Arrays.copyOf(children, children.length + 1);
        children[children.length - 1] = child;
        return child;
    }

    @Nullable
    public FieldPath child(byte[] name, int length) {
        for (FieldPath child : children) {
            if (Bytes.spell(name, length, child.key)) {
                return child;
            }
        }
        return null;
    }

    public boolean hasChildren() {
        return children.length > 0;
    }

    @Nullable
    public AnswerField field() {
        return field;
    }
}
