package io.olc.adaptive;

import io.olc.model.settings.PoolSignal;

/** The pools' load as it is now. Any thread may ask. */
public interface Signals {
    /** The mean per endpoint; NaN if it is missing or stale. */
    double read(PoolSignal signal);
}
