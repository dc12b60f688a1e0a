package io.olc.model.settings;

import java.util.Locale;

/** One measure of a pool's load, as a mean over its endpoints. */
public record PoolSignal(String pool, Kind kind) {
    public enum Kind {
        WAITING,
        RUNNING,
        KV_USAGE,
        IN_FLIGHT;

        /** As the file spells it. */
        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }
}
