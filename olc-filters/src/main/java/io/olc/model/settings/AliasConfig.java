package io.olc.model.settings;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Another name for one or more models.
 *
 * @param name exact, or a glob
 * @param split each model's weight, at least one of them above 0
 * @param fallback the model to use when the chosen one's pool is down or sheds the call
 */
public record AliasConfig(
        String name, Map<String, Long> split, @Nullable String fallback) {}
