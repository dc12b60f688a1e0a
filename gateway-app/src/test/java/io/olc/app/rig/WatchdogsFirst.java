package io.olc.app.rig;

import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs before every test class, since BlockHound takes a thread that began before it for one that blocks. */
public final class WatchdogsFirst implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) {
        Watchdogs.install();
    }
}
