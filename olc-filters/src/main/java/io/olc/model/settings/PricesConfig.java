package io.olc.model.settings;

import io.olc.model.Price;
import io.olc.model.TextMatcher;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the models cost.
 *
 * @param exact by model
 * @param globs for the other models, of which the first that matches counts
 */
public record PricesConfig(String currency, Map<String, Entry> exact, Map<TextMatcher, Entry> globs) {
    /** Each part that the file leaves out is 0 in the price, and calls that need it have none. */
    public record Entry(Price price, boolean hasInput, boolean hasOutput, boolean hasAudio) {}

    public @Nullable Entry of(String model) {
        Entry found = exact.get(model);
        if (found != null) {
            return found;
        }
        for (Map.Entry<TextMatcher, Entry> glob : globs.entrySet()) {
            if (glob.getKey().matches(model)) {
                return glob.getValue();
            }
        }
        return null;
    }
}
