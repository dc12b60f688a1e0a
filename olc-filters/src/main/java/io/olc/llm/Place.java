package io.olc.llm;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A tree of the places in a response that a dialect watches. An array's elements are at the place of the array. */
final class Place {
    private final String key;
    private @Nullable Fact fact;
    private Place[] children = {};

    private Place(String key) {
        this.key = key;
    }

    static Place root() {
        return new Place("");
    }

    /** Watches more dotted paths below this place, and returns it. */
    Place watch(Fact what, String... paths) {
        for (String path : paths) {
            Place place = this;
            for (String step : path.split("\\.", -1)) {
                place = place.childNamed(step);
            }
            place.fact = what;
        }
        return this;
    }

    private Place childNamed(String name) {
        for (Place child : children) {
            if (child.key.equals(name)) {
                return child;
            }
        }
        Place child = new Place(name);
        children = Arrays.copyOf(children, children.length + 1);
        children[children.length - 1] = child;
        return child;
    }

    @Nullable
    Place child(byte[] name, int length) {
        for (Place child : children) {
            if (Bytes.spell(name, length, child.key)) {
                return child;
            }
        }
        return null;
    }

    boolean hasChildren() {
        return children.length > 0;
    }

    @Nullable
    Fact fact() {
        return fact;
    }
}
