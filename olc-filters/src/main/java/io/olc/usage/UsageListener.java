package io.olc.usage;

/** A bean that hears of every finished call. It is called on the call's event loop, so it must be quick and never block. */
@FunctionalInterface
public interface UsageListener {
    void onRecord(UsageRecord record);
}
